"""Kernels as operations of PyTorch and JAX. Each framework is imported only when it is asked for."""
