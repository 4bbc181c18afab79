"""What the evaluator and the rules share: values, conditions, facts, knowledge of the libraries, frames."""
