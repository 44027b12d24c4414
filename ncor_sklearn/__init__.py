"""Model-free feature screening for scikit-learn."""
