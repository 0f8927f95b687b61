<?xml version="1.0" encoding="UTF-8"?>
<RandomClassificationForestModel>
<RF_model_parameters>
  <Trees_in_forest N="3"/>
  <Variables_to_split M="2"/>
  <MaxDepth maxdepth="3"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="342"/>
  <Variables variables_num="4"/>
  <Classes classes_num="3"/>
</Train_data_info>
<rfcli>{%22version%22%3A1,%22n_features%22%3A4,%22classes%22%3A[0,1,2],%22n_targets%22%3A0,%22options%22%3A{%22max_depth%22%3A3,%22trees%22%3A3,%22split_variables%22%3A2,%22min_samples_split%22%3A5,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22seed%22%3A0},%22n_training_rows%22%3A342,%22single_precision%22%3Afalse}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="7">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="42.349999999999994"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="2" split_value="209.0"/>
  <elem_node type="1" index="1" split_variable_index="2" split_value="206.0"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="16.65"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="1" class0="0" class1="0" class2="1" rows="3"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="20.15"/>
  <elem_node type="1" index="3" split_variable_index="3" split_value="4150.0"/>
 </Depth>
 <Depth dIndex="3" Nodes="6">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.8461538461538461" class0="0.8461538461538461" class1="0.15384615384615385" class2="0" rows="13"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" class2="0" rows="136"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.9354838709677419" class0="0.06451612903225806" class1="0.9354838709677419" class2="0" rows="62"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.75" class0="0.75" class1="0.25" class2="0" rows="4"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.42857142857142855" class0="0.21428571428571427" class1="0.42857142857142855" class2="0.35714285714285715" rows="14"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.9818181818181818" class0="0" class1="0.01818181818181818" class2="0.9818181818181818" rows="110"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="43.25"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="2" split_value="205.5"/>
  <elem_node type="1" index="1" split_variable_index="2" split_value="206.5"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="3" split_value="3225.0"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="40.849999999999994"/>
  <elem_node type="1" index="2" split_variable_index="0" split_value="44.6499977" exact="44.650000000000006"/>
  <elem_node type="1" index="3" split_variable_index="2" split_value="212.5"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9230769230769231" class0="0.9230769230769231" class1="0.07692307692307693" class2="0" rows="26"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" class2="0" rows="133"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" class2="0" rows="1"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="1" class0="0" class1="0" class2="1" rows="9"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5" class0="0.5" class1="0.5" class2="0" rows="4"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.95" class0="0.03333333333333333" class1="0.95" class2="0.016666666666666666" rows="60"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7666666666666667" class0="0" class1="0.23333333333333334" class2="0.7666666666666667" rows="30"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="1" class0="0" class1="0" class2="1" rows="79"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="3" leaf_nodes_num="7">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="42.349999999999994"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="15.0999994" exact="15.1"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="4062.5"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="1" class0="0" class1="0" class2="1" rows="4"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="16.6999989" exact="16.700000000000003"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="15.0499992" exact="15.049999999999999"/>
  <elem_node type="1" index="3" split_variable_index="2" split_value="206.0"/>
 </Depth>
 <Depth dIndex="3" Nodes="6">
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9230769230769231" class0="0.9230769230769231" class1="0.07692307692307693" class2="0" rows="13"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="1" class0="1" class1="0" class2="0" rows="128"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="1" class0="0" class1="0" class2="1" rows="2"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.9811320754716981" class0="0.018867924528301886" class1="0.9811320754716981" class2="0" rows="53"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5416666666666666" class0="0.5416666666666666" class1="0.375" class2="0.08333333333333333" rows="24"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.9830508474576272" class0="0" class1="0.01694915254237288" class2="0.9830508474576272" rows="118"/>
 </Depth>
</Tree>
</TREES>
</RandomClassificationForestModel>
