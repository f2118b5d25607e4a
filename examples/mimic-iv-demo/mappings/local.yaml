# MIMIC's Locations have no type, so its intensive care units are known by name.
icu_admission:
  names: ["*Intensive Care Unit*", Trauma SICU (TSICU), Coronary Care Unit (CCU)]
