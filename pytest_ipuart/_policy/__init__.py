"""From findings to pass or fail: severities, waivers, the baseline and totals."""
