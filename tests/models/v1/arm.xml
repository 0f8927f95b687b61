<?xml version="1.0" encoding="UTF-8"?>
<RandomRegressionForestModel>
<RF_model_parameters>
  <Trees_in_forest N="3"/>
  <Variables_to_split M="2"/>
  <MaxDepth maxdepth="3"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
  <PredictionModel prediction_model="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="1500"/>
  <Variables_y variables_num="3"/>
  <Variables_x variables_num="6"/>
</Train_data_info>
<rfcli>{%22version%22%3A1,%22n_features%22%3A6,%22classes%22%3A[],%22n_targets%22%3A3,%22options%22%3A{%22max_depth%22%3A3,%22trees%22%3A3,%22split_variables%22%3A2,%22min_samples_split%22%3A5,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22voting%22%3A%22soft%22,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22seed%22%3A0},%22n_training_rows%22%3A1500,%22single_precision%22%3Afalse}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="3" split_value="0.710499942" exact="0.7104999999999999"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="-0.8075000000000001"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="0.889499962" exact="0.8895"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="2" split_value="0.348"/>
  <elem_node type="1" index="1" split_variable_index="4" split_value="0.84"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="-0.667000055" exact="-0.667"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="0.132999986" exact="0.133"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.0146666667" MeanOfArrived="1.1983636363636363_-0.7064090909090909_1734.0454545454545" rows="22"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.00733333333" MeanOfArrived="1.3835454545454544_-0.6839090909090909_1900.3636363636363" rows="11"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.253333333" MeanOfArrived="1.4763447368421052_0.049931578947368424_1874.7157894736843" rows="380"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.127333333" MeanOfArrived="1.688287958115183_-0.001020942408376988_2129.8219895287957" rows="191"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.0726666667" MeanOfArrived="1.5142385321100917_-0.7597339449541285_2005.0275229357799" rows="109"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.286666667" MeanOfArrived="1.7003116279069768_0.23068837209302331_2180.0232558139537" rows="430"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.137333333" MeanOfArrived="1.8621990291262138_-0.7844417475728154_2254.4466019417478" rows="206"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.100666667" MeanOfArrived="1.719430463576159_1.1911059602649006_2334.8741721854303" rows="151"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="5" split_value="0.796499968" exact="0.7965"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="3" split_value="0.729999959" exact="0.73"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="0.8925000000000001"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="5" split_value="0.639499962" exact="0.6395"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="0.861499965" exact="0.8614999999999999"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0.659999967" exact="0.66"/>
  <elem_node type="1" index="3" split_variable_index="3" split_value="0.973"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.123333333" MeanOfArrived="1.3987945945945945_-0.0791945945945946_1786.1891891891892" rows="185"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.166666667" MeanOfArrived="1.4278000000000002_-0.06933600000000004_1949.736" rows="250"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.159333333" MeanOfArrived="1.5972719665271966_-0.09560669456066946_2050.8493723849374" rows="239"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.170666667" MeanOfArrived="1.68265625_-0.03178515624999999_2157.80078125" rows="256"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.239333333" MeanOfArrived="1.7405292479108632_-0.16628412256267408_2221.1197771587745" rows="359"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.0533333333" MeanOfArrived="1.400975_0.7573874999999999_2047.7" rows="80"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.0653333333" MeanOfArrived="1.9091020408163264_0.37028571428571433_2429.9795918367345" rows="98"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.022" MeanOfArrived="2.008181818181818_0.4007878787878788_2545.818181818182" rows="33"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="4" split_value="0.727499962" exact="0.7275"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="4" split_value="0.620499969" exact="0.6205"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="0.6975"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="4" split_value="0.617499948" exact="0.6174999999999999"/>
  <elem_node type="1" index="1" split_variable_index="3" split_value="0.715999961" exact="0.716"/>
  <elem_node type="1" index="2" split_variable_index="5" split_value="0.7115"/>
  <elem_node type="1" index="3" split_variable_index="3" split_value="0.900999963" exact="0.901"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.223333333" MeanOfArrived="1.4515283582089553_-0.17261791044776117_1886.9850746268658" rows="335"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.006" MeanOfArrived="1.0784444444444443_0.12322222222222227_1664.3333333333333" rows="9"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.0953333333" MeanOfArrived="1.4294895104895102_0.10406993006993007_1886.9160839160838" rows="143"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.125333333" MeanOfArrived="1.5815904255319146_0.28141489361702127_2074.691489361702" rows="188"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.088" MeanOfArrived="1.432977272727273_0.06477272727272726_1914.0984848484848" rows="132"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.122" MeanOfArrived="1.6061147540983605_0.18544262295081967_2160.9234972677596" rows="183"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.226" MeanOfArrived="1.7028377581120941_-0.04055457227138643_2263.787610619469" rows="339"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.114" MeanOfArrived="1.8780818713450291_0.090859649122807_2457.5204678362575" rows="171"/>
 </Depth>
</Tree>
</TREES>
</RandomRegressionForestModel>
