id: hu_2022
title: "Hu 2022: four learners on cues chosen by LASSO"
cite: "doi:10.1111/cns.13758"
method: >-
  Three patients in ten are held out. On the rest, cues that are over 20% missing are dropped, forests fill the other
  gaps, LASSO chooses the cues, tenfold cross-validation tunes each learner, and Youden's index sets its cut-off.
departures:
  - The paper states a split of 7 to 3, which is used here, although its own counts are 400 and 131.
  - The paper's text gives no tuning grids. These are this project's.

split: {test_share: 0.3, stratified: true}
steps:
  - {step: drop_sparse, missing_above: 0.2}
  - {step: impute, by: forest}
  - {step: lasso, folds: 10}
tuning: {folds: 10}
cut_off: youden
models:
  logistic: {label: Logistic regression, learner: logistic}
  forest:
    label: Random forest
    learner: forest
    tune: {min_samples_leaf: [5, 20]}
    stands_in: scikit-learn's forest of 100 trees stands in for R's randomForest.
  xgboost:
    label: XGBoost
    learner: xgboost
    settings: {n_estimators: 100, learning_rate: 0.05}
    tune: {max_depth: [1, 2, 4]}
  svm:
    label: Support vector machine
    learner: svm
    tune: {C: [0.1, 1]}
    stands_in: The support vector machine is scikit-learn's, with a radial kernel and Platt's probabilities.

measures: [auc, accuracy, sensitivity, specificity, ppv, brier]
exhibits: [roc, calibration, sample_size, odds_ratios, nomogram, characteristics]
