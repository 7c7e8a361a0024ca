"""The jobs done with sqlite-diffusion."""
