"""Tables 3 and 4 of Broomell & Bhatia (2014) as printed: only ever shown, never computed from."""

from math import nan

OUTCOMES = ("incentive compatible outcomes", "nominal outcomes")
SETS = ("Erev", "Glöckner", "Stott")
# Each row holds the three sets under the first of OUTCOMES, and then under the second.
TABLE_3 = {
    "MPD": (1.32, 26.55, 1.96, 82.10, 147.30, 163.24),
    "MPD/N": (0.007, 0.192, 0.022, 0.410, 1.067, 1.814),
    "UPD alpha": (0.37, 9.58, 0.92, 48.77, 74.67, 87.56),
    "UPD gamma": (0.41, 7.47, 0.53, 19.55, 50.13, 69.46),
    "UPD lambda": (0, 3.69, 0, 0, 9.02, 0),
    "UPD epsilon": (0.54, 5.66, 0.51, 13.60, 12.34, 5.56),
    "UPD/N alpha": (0.002, 0.069, 0.010, 0.244, 0.541, 0.973),
    "UPD/N gamma": (0.002, 0.054, 0.006, 0.098, 0.363, 0.772),
    "UPD/N lambda": (0, 0.027, 0, 0, 0.065, 0),
    "UPD/N epsilon": (0.003, 0.041, 0.006, 0.068, 0.089, 0.062),
    "effect alpha": (0.05, 1.99, 0.23, 7.13, 12.69, 22.16),
    "effect gamma": (0.06, 0.46, 0.05, 2.01, 6.55, 13.06),
    "effect lambda": (0, 1.30, 0, 0, 2.41, 0),
    "effect epsilon": (0.11, 1.61, 0.16, 4.28, 4.71, 3.75),
    "d' alpha": (0.28, 1.66, 0.56, 3.14, 4.19, 5.54),
    "d' gamma": (0.28, 0.79, 0.26, 1.67, 3.01, 4.25),
    "d' lambda": (0, 1.34, 0, 0, 1.83, 0),
    "d' epsilon": (0.38, 1.50, 0.47, 2.44, 2.55, 2.28),
    "PRD alpha": (0.14, 0.20, 0.17, 0.12, 0.18, 0.21),
    "PRD gamma": (0.15, 0.23, 0.22, 0.23, 0.23, 0.25),
    "PRD lambda": (nan, 0.20, nan, nan, 0.31, nan),
    "PRD epsilon": (0.17, 0.23, 0.27, 0.24, 0.26, 0.42),
    "RMSE alpha": (0.36, 0.23, 0.32, 0.15, 0.08, 0.06),
    "RMSE gamma": (0.36, 0.25, 0.35, 0.23, 0.16, 0.16),
    "RMSE lambda": (nan, 2.74, nan, nan, 2.09, nan),
    "RMSE epsilon": (0.30, 0.29, 0.29, 0.29, 0.23, 0.29),
}
# Between UPD and normalised RMSE over all three sets: under each of OUTCOMES, and under both.
CORRELATIONS = {"Pearson r": (-0.83, -0.93, -0.91), "Kendall tau": (-0.78, -0.70, -0.82)}
# Described, and after 5, 10 and 15 draws of each gamble.
TABLE_4 = {
    "MPD": (11.72, 10.08, 10.71, 10.91),
    "UPD alpha": (2.63, 4.61, 3.83, 3.40),
    "UPD gamma": (6.28, 1.30, 3.22, 4.07),
    "UPD lambda": (0.78, 1.20, 1.11, 1.04),
    "UPD epsilon": (1.80, 2.89, 2.45, 2.26),
}
