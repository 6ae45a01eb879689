"""Running our Keras layers without importing TensorFlow, which would take seconds."""
