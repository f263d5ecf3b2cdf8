"""The files of SPSS, Stata and SAS, which store codes and say what they mean."""
