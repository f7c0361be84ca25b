"""The findings of `validate`, its gates and its baselines."""
