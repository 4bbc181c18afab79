"""Turn a name into its target, family and component, and a model's name into its architecture."""
