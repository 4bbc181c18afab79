"""The data that evaluation and the rules share: values, conditions, frames and facts."""
