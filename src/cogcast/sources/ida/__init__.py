"""Downloads from LONI's Image and Data Archive: ADNI and AIBL."""
