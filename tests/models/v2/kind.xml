<?xml version="1.0" encoding="UTF-8"?>
<RandomClassificationForestModel>
<RF_model_parameters>
  <Trees_in_forest N="0"/>
  <Variables_to_split M="1"/>
  <MaxDepth maxdepth="3"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="400"/>
  <Variables variables_num="3"/>
  <Classes classes_num="3"/>
</Train_data_info>
<rfcli>{%22version%22%3A2,%22n_features%22%3A3,%22classes%22%3A[%22high%22,%22low%22,%22middle%22],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[[%22size%22,%22number%22,[],%22%22],[%22colour%22,%22category%22,[%22blue%22,%22green%22,%22red%22,%22white%22],%22%22],[%22town%22,%22category%22,[%22town%200%22,%22town%201%22,%22town%2010%22,%22town%2011%22,%22town%2012%22,%22town%2013%22,%22town%2014%22,%22town%2015%22,%22town%2016%22,%22town%2017%22,%22town%2018%22,%22town%2019%22,%22town%202%22,%22town%2020%22,%22town%2021%22,%22town%2022%22,%22town%2023%22,%22town%2024%22,%22town%2025%22,%22town%2026%22,%22town%2027%22,%22town%2028%22,%22town%2029%22,%22town%203%22,%22town%2030%22,%22town%2031%22,%22town%2032%22,%22town%2033%22,%22town%2034%22,%22town%2035%22,%22town%2036%22,%22town%2037%22,%22town%2038%22,%22town%2039%22,%22town%204%22,%22town%2040%22,%22town%2041%22,%22town%2042%22,%22town%2043%22,%22town%2044%22,%22town%205%22,%22town%206%22,%22town%207%22,%22town%208%22,%22town%209%22],%22%22]],%22targets%22%3A[%22kind%22],%22weight%22%3Anull,%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22score%22],%22missing%22%3A[],%22date_order%22%3Anull},%22options%22%3A{%22max_depth%22%3A3,%22trees%22%3A3,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0},%22n_training_rows%22%3A400,%22calibration%22%3Anull,%22single_precision%22%3Afalse,%22float32_max_is_missing%22%3Afalse,%22saw_missing%22%3Atrue}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.7084999999999999"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.5429999999999999" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="1"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.0" categories="1_3"/>
  <elem_node type="1" index="3" split_variable_index="1" split_value="0.0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8571428571428571" class0="0" class1="0.8571428571428571" class2="0.14285714285714285" rows="14"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.9642857142857143" class0="0" class1="0.9642857142857143" class2="0.03571428571428571" rows="28"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5909090909090909" class0="0" class1="0.4090909090909091" class2="0.5909090909090909" rows="22"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.48" class0="0.04" class1="0.48" class2="0.48" rows="25"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.56" class0="0.43" class1="0.01" class2="0.56" rows="100"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5185185185185185" class0="0.018518518518518517" class1="0.46296296296296297" class2="0.5185185185185185" rows="108"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9555555555555556" class0="0.9555555555555556" class1="0" class2="0.044444444444444446" rows="45"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7068965517241379" class0="0.1896551724137931" class1="0.10344827586206896" class2="0.7068965517241379" rows="58"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.253999978" exact="0.254" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" missing="left" categories=""/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.0" categories="0"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="0.559999943" exact="0.56"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6923076923076923" class0="0.15384615384615385" class1="0.15384615384615385" class2="0.6923076923076923" rows="39"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5074626865671642" class0="0.373134328358209" class1="0.11940298507462686" class2="0.5074626865671642" rows="67"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5357142857142857" class0="0.14285714285714285" class1="0.5357142857142857" class2="0.32142857142857145" rows="28"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.717741935483871" class0="0" class1="0.717741935483871" class2="0.28225806451612906" rows="124"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.8" class0="0" class1="0.2" class2="0.8" rows="30"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.8648648648648649" class0="0.02702702702702703" class1="0.10810810810810811" class2="0.8648648648648649" rows="37"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6111111111111112" class0="0.3888888888888889" class1="0" class2="0.6111111111111112" rows="18"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9649122807017544" class0="0.9649122807017544" class1="0" class2="0.03508771929824561" rows="57"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.537499964" exact="0.5375000000000001" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7195" missing="left"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0.0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0.0" categories="0_2"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.0" categories="2"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="1.02299988" exact="1.0230000000000001"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6756756756756757" class0="0.08108108108108109" class1="0.24324324324324326" class2="0.6756756756756757" rows="37"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7631578947368421" class0="0.02631578947368421" class1="0.7631578947368421" class2="0.21052631578947367" rows="76"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5" class0="0" class1="0.5" class2="0.5" rows="80"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6494845360824743" class0="0.31958762886597936" class1="0.030927835051546393" class2="0.6494845360824743" rows="97"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.8" class0="0.16" class1="0.04" class2="0.8" rows="25"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5" class0="0.10714285714285714" class1="0.39285714285714285" class2="0.5" rows="28"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.8461538461538461" class0="0.8461538461538461" class1="0" class2="0.15384615384615385" rows="26"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" class2="0" rows="31"/>
 </Depth>
</Tree>
</TREES>
</RandomClassificationForestModel>
