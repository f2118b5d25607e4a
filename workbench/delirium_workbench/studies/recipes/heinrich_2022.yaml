id: heinrich_2022
title: "Heinrich 2022: fast-and-frugal trees against a full tree and a regression"
cite: "doi:10.3390/jcm11195629"
method: >-
  The patients are split at random into halves, many times. Every model is fitted to one half, with balanced
  accuracy as its aim, and judged on the other. Gaps get the training half's median or mode.
departures:
  - The paper filled gaps before splitting. Here the test half has no part in it.

split: {test_share: 0.5, trials: 10000}
steps:
  - {step: fill}
cut_off: base_rate
models:
  ifan: {label: Frugal tree (ifan), learner: ifan, settings: {max_levels: 5}}
  dfan: {label: Frugal tree (dfan), learner: dfan, settings: {max_levels: 4}, max_trials: 1000}
  cart:
    label: Full tree (CART)
    learner: cart
    settings: {min_samples_split: 20, min_samples_leaf: 7}  # rpart's leaves hold a third of its minimum split
    stands_in: scikit-learn's CART stands in for rpart. It is not pruned, and splits off one level of a category at a time.
  logistic: {label: Logistic regression, learner: logistic}

measures: [sensitivity, specificity, balanced_accuracy, cues_used, cues_ignored]
exhibits: [violins, wins, trees, characteristics]
