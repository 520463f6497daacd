"""Speed against peers on a real GPU: what `make bench` runs."""
