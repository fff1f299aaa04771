# Only other kernels use it.
