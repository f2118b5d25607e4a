id: racine_2021
title: "Racine 2021: machine learning against stepwise regression and a published rule"
cite: J Gen Intern Med 36(2):265-273
method: >-
  One patient in five is held out. On the rest, chained equations fill the gaps, ten repeats of fourfold
  cross-validation tune each learner by AUC, and each cut-off is set to flag 25%.
departures:
  - The paper fixed 25% in its test set. Here the cut-off comes from the training rows, so the test rate varies.
  - One draw of chained equations stands in for multiple imputation.
  - LASSO and ridge are shown apart. LASSO is the regularised regression among the ensembles' five.
  - The paper's text gives no tuning grids. These are this project's.

split: {test_share: 0.2, stratified: true}
steps:
  - {step: impute, by: chained, rounds: 5}
tuning: {folds: 4, repeats: 10}
cut_off: 0.25
models:
  logistic: {label: Logistic regression, learner: logistic}
  boosting:
    label: Gradient boosting
    learner: boosting
    settings: {max_iter: 60}
    tune: {max_depth: [1, 3]}
    stands_in: scikit-learn's histogram boosting stands in for R's gbm.
  neural_network:
    label: Neural network
    learner: neural_network
    settings: {hidden_layer_sizes: 3}
    tune: {alpha: [1, 10]}
    stands_in: scikit-learn's perceptron, with one hidden layer, stands in for R's nnet.
  forest:
    label: Random forest
    learner: forest
    tune: {min_samples_leaf: [5, 20]}
    stands_in: scikit-learn's forest of 100 trees stands in for R's randomForest.
  lasso:
    label: LASSO
    learner: lasso
    tune: {C: [0.03, 0.1, 1]}
    stands_in: scikit-learn's penalised regressions stand in for glmnet.
  ridge: {label: Ridge, learner: ridge, tune: {C: [0.003, 0.03, 1]}}
  stepwise: {label: Stepwise by AIC, learner: stepwise}
ensembles:
  union: {label: "Ensemble: any of five", of: [logistic, boosting, neural_network, forest, lasso], votes: 1}
  majority: {label: "Ensemble: three of five", of: [logistic, boosting, neural_network, forest, lasso], votes: 3}
baseline: inouye_1993

measures: [auc, sensitivity, specificity, ppv, npv, flag_rate, balanced_accuracy]
exhibits: [roc, calibration, risk_violins, characteristics]
