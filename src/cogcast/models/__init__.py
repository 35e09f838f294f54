"""Models, as scikit-learn estimators behind one contract. See `cogcast.models.base.Model`."""
