"""Path queries (Guu, Miller and Liang 2015): their data, training, metrics and answers."""
