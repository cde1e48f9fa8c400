"""A demonstration broker, whose site is served from inside this process.

ames.csv holds 2,930 real sales in Ames, Iowa, from 2006 to 2010: Dean De Cock (2011), "Ames, Iowa:
Alternative to the Boston Housing Data", from the Ames City Assessor's records, as published in
the R package modeldata (MIT licence). Columns are selected and renamed; areas are in square feet.
"""
