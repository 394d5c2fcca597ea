from .forces import drag, spring

__all__ = ["drag", "spring"]
