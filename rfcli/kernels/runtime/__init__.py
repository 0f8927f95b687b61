"""What kernels are made with: buffers, vectors, threads, compiling and caching."""
