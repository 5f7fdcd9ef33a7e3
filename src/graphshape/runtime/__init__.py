"""What all packages share: errors, progress, threads, the cluster, and helpers for kernels."""
