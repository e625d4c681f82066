"""Speed and accuracy measurements. They run from a checkout, and are not installed."""
