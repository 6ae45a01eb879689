"""Running our Keras layers on LiteRT, which starts and computes faster than TensorFlow."""
