"""Linear approximation as stored theorems at exact arrays, for `verify.features` and its migration alike."""
