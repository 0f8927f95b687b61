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
  <Samples samples_num="400"/>
  <Variables_y variables_num="1"/>
  <Variables_x variables_num="3"/>
</Train_data_info>
<rfcli>{%22version%22%3A2,%22n_features%22%3A3,%22classes%22%3A[],%22n_targets%22%3A1,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22],[%22colour%22,%22category%22,[%22blue%22,%22green%22,%22red%22,%22white%22],%22%22],[%22town%22,%22category%22,[%22town%200%22,%22town%201%22,%22town%2010%22,%22town%2011%22,%22town%2012%22,%22town%2013%22,%22town%2014%22,%22town%2015%22,%22town%2016%22,%22town%2017%22,%22town%2018%22,%22town%2019%22,%22town%202%22,%22town%2020%22,%22town%2021%22,%22town%2022%22,%22town%2023%22,%22town%2024%22,%22town%2025%22,%22town%2026%22,%22town%2027%22,%22town%2028%22,%22town%2029%22,%22town%203%22,%22town%2030%22,%22town%2031%22,%22town%2032%22,%22town%2033%22,%22town%2034%22,%22town%2035%22,%22town%2036%22,%22town%2037%22,%22town%2038%22,%22town%2039%22,%22town%204%22,%22town%2040%22,%22town%2041%22,%22town%2042%22,%22town%2043%22,%22town%2044%22,%22town%205%22,%22town%206%22,%22town%207%22,%22town%208%22,%22town%209%22],%22%22]],%22targets%22%3A[%22score%22],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22score%22],%22missing%22%3A[],%22date_order%22%3Anull},%22options%22%3A{%22max_depth%22%3A3,%22trees%22%3A3,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0},%22n_training_rows%22%3A400,%22calibration%22%3A{%22centre%22%3A[-0.085],%22floor%22%3A[0.037004336509732706],%22quantiles%22%3A[[0.034609,0.055099,0.094204,0.12185,0.28709,0.37609,0.41495,0.51159,0.58242,0.60236,0.66786,0.84511,0.87755,0.94284,1.0408,1.1546,1.2268,1.2856,1.3702,1.4479,1.5055,1.5545,1.6014,1.7187,1.8659,1.9434,2.0681,2.1289,2.268,2.5539,2.8632,2.9898,3.3273,3.4733,3.6325,3.7266,3.9084,4.0765,4.4404,4.4888,4.7873,5.2529,5.5169,5.7393,6.0918,6.3891,6.7789,7.507,7.8501,8.7713,9.2794,10.236,10.489,10.995,11.5,12.153,12.687,13.208,13.982,14.137,14.961,16.189,17.066,17.588,18.181,18.793,19.565,20.615,21.089,21.82,23.056,23.779,24.686,25.659,26.61,26.779,28.281,29.875,30.776,31.011,32.254,33.29,33.817,35.063,35.859,36.629,38.183,40.191,41.998,42.454,44.498,45.572,47.748,48.782,51.984,58.024,59.232,66.085,73.888,80.355,95.904,95.904]]},%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.663000047" exact="-0.663"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.5429999999999999" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="3"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.0" categories="1_3"/>
  <elem_node type="1" index="3" split_variable_index="1" split_value="0.0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.035" MeanOfArrived="-1.7974999999999999" rows="14"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.0775" MeanOfArrived="-2.470387096774193" rows="31"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.04" MeanOfArrived="-1.1489375" rows="16"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.0875" MeanOfArrived="-0.5103428571428572" rows="35"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.245" MeanOfArrived="0.939765306122449" rows="98"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.2575" MeanOfArrived="-0.893621359223301" rows="103"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.1125" MeanOfArrived="2.0514666666666668" rows="45"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.145" MeanOfArrived="0.2752586206896552" rows="58"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="2" split_value="0.0" categories="2_3_4_7_8_9_12_15_20_22_24_30_31_32_34_36_37_38_39_40_41"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="2"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.0" categories="0"/>
  <elem_node type="1" index="3" split_variable_index="1" split_value="0.0" missing="left" categories=""/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.0625" MeanOfArrived="0.44588000000000005" rows="25"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.0825" MeanOfArrived="-0.08642424242424239" rows="33"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.135" MeanOfArrived="-1.6289999999999998" rows="54"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.1725" MeanOfArrived="-1.284840579710145" rows="69"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.0675" MeanOfArrived="-0.735148148148148" rows="27"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.145" MeanOfArrived="-0.4487758620689655" rows="58"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.055" MeanOfArrived="0.6861818181818181" rows="22"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.28" MeanOfArrived="1.401473214285714" rows="112"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="2" split_value="0.0" categories="4_9_17_20_22_30_32_37_38_39_40"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-2.83700013" exact="-2.8369999999999997" missing="left"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" missing="left" categories=""/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.0349999964" exact="0.034999999999999996" missing="left"/>
  <elem_node type="1" index="2" split_variable_index="0" split_value="-0.0380000025" exact="-0.038"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="0.537499964" exact="0.5375000000000001" missing="left"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.0125" MeanOfArrived="-4.019" rows="5"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.0125" MeanOfArrived="-2.9747999999999997" rows="5"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.145" MeanOfArrived="-1.6121206896551725" rows="58"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.07" MeanOfArrived="-0.5615714285714286" rows="28"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.145" MeanOfArrived="-1.5520689655172415" rows="58"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.2125" MeanOfArrived="-0.0646235294117647" rows="85"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.265" MeanOfArrived="0.5591509433962264" rows="106"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.1375" MeanOfArrived="2.084327272727273" rows="55"/>
 </Depth>
</Tree>
</TREES>
</RandomRegressionForestModel>
