"""Ready models, which name people with no training. They learnt from synthetic people alone."""
