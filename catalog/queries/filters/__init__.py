"""One FilterSet for each list. Pages, the API and the exports all go through them."""
