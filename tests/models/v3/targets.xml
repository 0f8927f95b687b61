<?xml version="1.0" encoding="UTF-8"?>
<RandomRegressionForestModel>
<RF_model_parameters>
  <Trees_in_forest N="0"/>
  <Variables_to_split M="1"/>
  <MaxDepth maxdepth="3"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
  <PredictionModel prediction_model="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="120"/>
  <Variables_y variables_num="2"/>
  <Variables_x variables_num="3"/>
</Train_data_info>
<rfcli>{%22version%22%3A3,%22n_features%22%3A3,%22classes%22%3A[],%22n_targets%22%3A2,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22],[%22colour%22,%22category%22,[%22blue%22,%22green%22,%22red%22,%22white%22],%22%22],[%22town%22,%22category%22,[%22town%200%22,%22town%201%22,%22town%2010%22,%22town%2011%22,%22town%2012%22,%22town%2013%22,%22town%2014%22,%22town%2016%22,%22town%2017%22,%22town%202%22,%22town%2020%22,%22town%2021%22,%22town%2022%22,%22town%2023%22,%22town%2024%22,%22town%2025%22,%22town%2026%22,%22town%2027%22,%22town%2028%22,%22town%2029%22,%22town%203%22,%22town%2030%22,%22town%2031%22,%22town%2032%22,%22town%2033%22,%22town%2034%22,%22town%2035%22,%22town%2036%22,%22town%2039%22,%22town%204%22,%22town%2040%22,%22town%2041%22,%22town%2042%22,%22town%2043%22,%22town%2044%22,%22town%205%22,%22town%206%22,%22town%207%22,%22town%208%22,%22town%209%22],%22%22]],%22targets%22%3A[%22score%22,%22twice%22],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22score%22,%22high%22,%22twice%22],%22missing%22%3A[],%22date_order%22%3Anull,%22decimal%22%3A%22.%22,%22group%22%3Anull},%22options%22%3A{%22method%22%3A%22forest%22,%22max_depth%22%3A3,%22trees%22%3A2,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0,%22holdout%22%3A0.0},%22n_training_rows%22%3A120,%22calibration%22%3A{%22centre%22%3A[0.1795,1.359],%22floor%22%3A[0.02418811003317414,0.048376220066348244],%22quantiles%22%3A[[0.36818,0.36818,0.47364,0.94377,0.94377,1.0434,1.3527,1.384,1.384,1.578,1.7844,1.845,1.845,2.2358,2.2691,2.4129,2.4129,2.8774,3.1673,3.3694,3.3694,3.7208,3.7488,3.8307,3.8307,5.1877,5.7707,5.7707,10.057,10.482,12.056,12.056,13.123,13.874,14.33,14.33,14.816,15.772,17.293,17.293,17.509,18.542,19.999,19.999,20.139,20.415,20.847,20.847,22.214,25.036,25.036,25.971,27.772,28.43,28.43,29.415,29.504,30.143,30.143,30.172,30.95,31.472,31.472,32.23,34.173,35.543,35.543,36.195,36.431,37.15,37.15,37.204,38.466,38.679,38.679,39.265,40.74,40.74,42.066,43.303,48.846,48.846,48.975,52.653,53.192,53.192,57.028,63.788,64.178,64.178,69.9,72.746,79.905,79.905,80.473,86.595,113.51,113.51,119.13,119.13,119.13,119.13],[0.36818,0.36818,0.47364,0.94377,0.94377,1.0434,1.3527,1.384,1.384,1.578,1.7844,1.845,1.845,2.2358,2.2691,2.4129,2.4129,2.8774,3.1673,3.3694,3.3694,3.7208,3.7488,3.8307,3.8307,5.1877,5.7707,5.7707,10.057,10.482,12.056,12.056,13.123,13.874,14.33,14.33,14.816,15.772,17.293,17.293,17.509,18.542,19.999,19.999,20.139,20.415,20.847,20.847,22.214,25.036,25.036,25.971,27.772,28.43,28.43,29.415,29.504,30.143,30.143,30.172,30.95,31.472,31.472,32.23,34.173,35.543,35.543,36.195,36.431,37.15,37.15,37.204,38.466,38.679,38.679,39.265,40.74,40.74,42.066,43.303,48.846,48.846,48.975,52.653,53.192,53.192,57.028,63.788,64.178,64.178,69.9,72.746,79.905,79.905,80.473,86.595,113.51,113.51,119.13,119.13,119.13,119.13]]},%22boosting%22%3Anull,%22fingerprint%22%3A%226612ea6a954fa930%208aff08194c22d2a3%22,%22merged_runs%22%3A[],%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.35349997878074646" exact="0.3535" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" missing="left" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.6845000386238098" exact="-0.6845"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="-0.565000057220459" exact="-0.565"/>
  <elem_node type="1" index="2" split_variable_index="0" split_value="1.4755" missing="left"/>
  <elem_node type="1" index="3" split_variable_index="1" split_value="0" categories="1"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.0583333333" MeanOfArrived="-2.3437142857142854_-3.6874285714285713" rows="7"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.233333333" MeanOfArrived="-0.88725_-0.7745" rows="28"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.15" MeanOfArrived="-0.3683888888888889_0.26322222222222225" rows="18"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.15" MeanOfArrived="1.098611111111111_3.197222222222222" rows="18"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.166666667" MeanOfArrived="0.14090000000000003_1.2818" rows="20"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.0166666667" MeanOfArrived="1.491_3.982" rows="2"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.0916666667" MeanOfArrived="2.068636363636364_5.137272727272728" rows="11"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.133333333" MeanOfArrived="2.0665_5.132999999999999" rows="16"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.3595" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7505"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-2.2270002365112305" exact="-2.2270000000000003"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.20850000000000002" missing="left"/>
  <elem_node type="1" index="2" split_variable_index="2" split_value="0" categories="8_29_33"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="1.5439999103546143" exact="1.544" missing="left"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.025" MeanOfArrived="-3.377333333333333_-5.754666666666666" rows="3"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.15" MeanOfArrived="-1.3173333333333332_-1.6346666666666667" rows="18"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.358333333" MeanOfArrived="0.23958139534883716_1.4791627906976743" rows="43"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.0583333333" MeanOfArrived="-0.8022857142857143_-0.6045714285714286" rows="7"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.0333333333" MeanOfArrived="-0.874_-0.748" rows="4"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.1" MeanOfArrived="0.6154999999999999_2.231" rows="12"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.166666667" MeanOfArrived="1.8252_4.650399999999999" rows="20"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.108333333" MeanOfArrived="3.1683076923076925_7.336615384615385" rows="13"/>
 </Depth>
</Tree>
</TREES>
</RandomRegressionForestModel>
