"""The audit over the catalog: a paste or a link becomes a question, and a question an answer."""
