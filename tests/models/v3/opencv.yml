%YAML:1.0
---
opencv_ml_rtrees:
  format: 3
  is_classifier: 1
  var_all: 5
  var_count: 4
  ord_var_count: 4
  cat_var_count: 1
  training_params: { use_surrogates: 0, max_categories: 10, regression_accuracy: 0.0, max_depth: 3, min_sample_count: 5, cross_validation_folds: 0, nactive_vars: 2 }
  global_var_idx: 1
  var_idx: [ 0, 1, 2, 3 ]
  var_type: [ 0, 0, 0, 0, 1 ]
  cat_ofs: [ 0, 0, 0, 0, 0, 0, 0, 0 ]
  class_labels: [ 0, 1, 2 ]
  missing_subst: [ 0.0, 0.0, 0.0, 0.0, 0.0 ]
  oob_error: 0.0
  ntrees: 2
  trees:
    -
      nodes:
        - { depth: 0, value: 0.0, norm_class_idx: 0, splits: [ { var: 0, quality: 1.0, le: 42.34999465942383 } ] }
        - { depth: 1, value: 0.0, norm_class_idx: 0, splits: [ { var: 2, quality: 1.0, le: 209.0 } ] }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 1, quality: 1.0, le: 16.649999618530273 } ] }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 2, value: 2.0, norm_class_idx: 2 }
        - { depth: 1, value: 0.0, norm_class_idx: 0, splits: [ { var: 2, quality: 1.0, le: 206.0 } ] }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 1, quality: 1.0, le: 20.149999618530273 } ] }
        - { depth: 3, value: 1.0, norm_class_idx: 1 }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 3, quality: 1.0, le: 4150.0 } ] }
        - { depth: 3, value: 1.0, norm_class_idx: 1 }
        - { depth: 3, value: 2.0, norm_class_idx: 2 }
    -
      nodes:
        - { depth: 0, value: 0.0, norm_class_idx: 0, splits: [ { var: 0, quality: 1.0, le: 43.25 } ] }
        - { depth: 1, value: 0.0, norm_class_idx: 0, splits: [ { var: 2, quality: 1.0, le: 205.5 } ] }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 3, quality: 1.0, le: 3225.0 } ] }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 0, quality: 1.0, le: 40.84999465942383 } ] }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 3, value: 2.0, norm_class_idx: 2 }
        - { depth: 1, value: 0.0, norm_class_idx: 0, splits: [ { var: 2, quality: 1.0, le: 206.5 } ] }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 0, quality: 1.0, le: 44.650001525878906 } ] }
        - { depth: 3, value: 0.0, norm_class_idx: 0 }
        - { depth: 3, value: 1.0, norm_class_idx: 1 }
        - { depth: 2, value: 0.0, norm_class_idx: 0, splits: [ { var: 2, quality: 1.0, le: 212.5 } ] }
        - { depth: 3, value: 2.0, norm_class_idx: 2 }
        - { depth: 3, value: 2.0, norm_class_idx: 2 }
