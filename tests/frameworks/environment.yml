# What tools/dev installs into build/frameworks, for tests/frameworks. It adds the Python that the package is built for.
channels: [conda-forge, nodefaults]
dependencies:
  - pytorch=*=cpu_generic*
  - jax
  - jaxlib=*=cpu*
  - ml_dtypes
  - pytest
