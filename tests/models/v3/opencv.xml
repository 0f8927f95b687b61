<?xml version="1.0"?>
<opencv_storage>
<opencv_ml_rtrees>
<format>3</format>
<is_classifier>1</is_classifier>
<var_all>5</var_all>
<var_count>4</var_count>
<ord_var_count>4</ord_var_count>
<cat_var_count>1</cat_var_count>
<training_params><use_surrogates>0</use_surrogates><max_categories>10</max_categories><regression_accuracy>0.0</regression_accuracy><max_depth>3</max_depth><min_sample_count>5</min_sample_count><cross_validation_folds>0</cross_validation_folds><nactive_vars>2</nactive_vars></training_params>
<global_var_idx>1</global_var_idx>
<var_idx>0 1 2 3</var_idx>
<var_type>0 0 0 0 1</var_type>
<cat_ofs>0 0 0 0 0 0 0 0</cat_ofs>
<class_labels>0 1 2</class_labels>
<missing_subst>0.0 0.0 0.0 0.0 0.0</missing_subst>
<oob_error>0.0</oob_error>
<ntrees>2</ntrees>
<trees>
<_><nodes>
<_><depth>0</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>0</var><quality>1.0</quality><le>42.34999465942383</le></_></splits></_>
<_><depth>1</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>2</var><quality>1.0</quality><le>209.0</le></_></splits></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>1</var><quality>1.0</quality><le>16.649999618530273</le></_></splits></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>2</depth><value>2.0</value><norm_class_idx>2</norm_class_idx></_>
<_><depth>1</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>2</var><quality>1.0</quality><le>206.0</le></_></splits></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>1</var><quality>1.0</quality><le>20.149999618530273</le></_></splits></_>
<_><depth>3</depth><value>1.0</value><norm_class_idx>1</norm_class_idx></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>3</var><quality>1.0</quality><le>4150.0</le></_></splits></_>
<_><depth>3</depth><value>1.0</value><norm_class_idx>1</norm_class_idx></_>
<_><depth>3</depth><value>2.0</value><norm_class_idx>2</norm_class_idx></_>
</nodes></_>
<_><nodes>
<_><depth>0</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>0</var><quality>1.0</quality><le>43.25</le></_></splits></_>
<_><depth>1</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>2</var><quality>1.0</quality><le>205.5</le></_></splits></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>3</var><quality>1.0</quality><le>3225.0</le></_></splits></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>0</var><quality>1.0</quality><le>40.84999465942383</le></_></splits></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>3</depth><value>2.0</value><norm_class_idx>2</norm_class_idx></_>
<_><depth>1</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>2</var><quality>1.0</quality><le>206.5</le></_></splits></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>0</var><quality>1.0</quality><le>44.650001525878906</le></_></splits></_>
<_><depth>3</depth><value>0.0</value><norm_class_idx>0</norm_class_idx></_>
<_><depth>3</depth><value>1.0</value><norm_class_idx>1</norm_class_idx></_>
<_><depth>2</depth><value>0.0</value><norm_class_idx>0</norm_class_idx><splits><_><var>2</var><quality>1.0</quality><le>212.5</le></_></splits></_>
<_><depth>3</depth><value>2.0</value><norm_class_idx>2</norm_class_idx></_>
<_><depth>3</depth><value>2.0</value><norm_class_idx>2</norm_class_idx></_>
</nodes></_>
</trees>
</opencv_ml_rtrees>
</opencv_storage>
