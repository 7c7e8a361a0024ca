"""The benchmark: sqlite-diffusion beside the fastest other tool for each job."""
