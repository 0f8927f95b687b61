<?xml version="1.0" encoding="UTF-8"?>
<RandomClassificationForestModel>
<RF_model_parameters>
  <Trees_in_forest N="0"/>
  <Variables_to_split M="1"/>
  <MaxDepth maxdepth="2"/>
  <MinSamplesSplit min_samples_split="5"/>
  <Randomness randomness="1"/>
</RF_model_parameters>
<Train_data_info>
  <Samples samples_num="400"/>
  <Variables variables_num="3"/>
  <Classes classes_num="3"/>
</Train_data_info>
<rfcli>{%22version%22%3A4,%22n_features%22%3A3,%22classes%22%3A[%22high%22,%22low%22,%22middle%22],%22n_targets%22%3A0,%22layout%22%3A{%22features%22%3A[{%22name%22%3A%22size%22},{%22name%22%3A%22colour%22,%22kind%22%3A%22category%22,%22categories%22%3A[%22blue%22,%22green%22,%22red%22,%22white%22]},{%22name%22%3A%22town%22,%22kind%22%3A%22category%22,%22categories%22%3A[%22town%200%22,%22town%201%22,%22town%2010%22,%22town%2011%22,%22town%2012%22,%22town%2013%22,%22town%2014%22,%22town%2015%22,%22town%2016%22,%22town%2017%22,%22town%2018%22,%22town%2019%22,%22town%202%22,%22town%2020%22,%22town%2021%22,%22town%2022%22,%22town%2023%22,%22town%2024%22,%22town%2025%22,%22town%2026%22,%22town%2027%22,%22town%2028%22,%22town%2029%22,%22town%203%22,%22town%2030%22,%22town%2031%22,%22town%2032%22,%22town%2033%22,%22town%2034%22,%22town%2035%22,%22town%2036%22,%22town%2037%22,%22town%2038%22,%22town%2039%22,%22town%204%22,%22town%2040%22,%22town%2041%22,%22town%2042%22,%22town%2043%22,%22town%2044%22,%22town%205%22,%22town%206%22,%22town%207%22,%22town%208%22,%22town%209%22]}],%22targets%22%3A[{%22name%22%3A%22kind%22}],%22weights%22%3A[{%22name%22%3A%22w%22}],%22groups%22%3A[],%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22kind%22,%22w%22],%22mixes_conventions%22%3Afalse,%22knows_units%22%3Atrue,%22missing%22%3A[],%22not_missing%22%3A[],%22percent%22%3Anull,%22time_zone%22%3Anull,%22exact_spelling%22%3Afalse},%22options%22%3A{%22method%22%3A%22forest%22,%22max_depth%22%3A2,%22trees%22%3A32,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22calibrate%22%3Atrue,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0,%22holdout%22%3A0.0},%22n_training_rows%22%3A400,%22output%22%3A{%22pooling%22%3A%22shares%22,%22calibration%22%3A[0.114,2.57]},%22intervals%22%3Anull,%22boosting%22%3Anull,%22fingerprint%22%3A%220cf8977ada87b380%2092711ea3c7bf8f59%22,%22merged_runs%22%3A[],%22saw_missing%22%3Atrue,%22is_weighted%22%3Atrue,%22sketches%22%3A[{%22rounding%22%3A{%22features%22%3A[0,2,1],%22exponents%22%3A[-12,-8,-12],%22row_bits%22%3A13},%22digest%22%3A%2295c09b85e527f6a8%22,%22chance%22%3A0.0112,%22coverage%22%3A4294967296,%22hash_bits%22%3A15,%22hashes%22%3A[%22LwAAADoAAACIAAAAmQAAAGcBAADKAQAAcgIAAJkCAADPAgAAAgMAAEsDAAB5AwAA4gMAAHkEAADNBAAAAQUAADYGAADFBgAAGAcAABoHAADyBwAADQgAAL0IAAC-CAAAxQgAAEUJAAB6CQAA9QkAAEAKAABHCgAAUQoAAJgKAACdCgAAoQoAANsKAAAlCwAASAsAAFcLAADtCwAApgwAAPQMAAAKDQAAeQ0AAIANAAAKDgAAcw4AAHsOAACTDgAADw8AAFkPAAASEAAAFhAAAC0QAABOEAAAxhAAAIIRAADlEQAAIRIAAF8SAAB4EgAAwRIAAMYSAADgEgAA5BIAAPESAABBEwAAVhMAAKkUAAAqFQAAphUAAAYXAABuFwAAGhgAAGEYAABkGAAAsRgAANQYAAAkGQAAqhkAAK8ZAAC4GQAA2RkAACIaAAA7GgAAfhoAAL8aAADFGgAAyhoAAAobAAAdGwAAThsAAFMcAAC2HAAAyhwAACQdAADoHQAACx4AABkeAAAcHgAAdR4AAL0eAADZHgAA8R4AABEfAAA9HwAAdR8AAIIfAACkHwAA2B8AADYgAABbIAAAYSAAAL8gAADZIAAAKiEAAFwhAACMIQAAqiEAAK4hAADMIQAAEiIAAJQiAACyIgAA_SIAAE4jAABzIwAA4yMAAJQkAAC1JAAAfCUAAOwlAAAjJgAAuCYAANYmAADwJwAAGigAAGwoAAAQKQAAxSkAAOAqAAA7KwAAiSsAAJIrAAB0LAAAZy0AAHwtAACsLQAA2y0AACguAABRLgAAjC4AAAQvAAALLwAA-i8AAKgwAADBMQAA7jEAAF4yAAB4MgAAozIAAM4yAADaMgAA-DIAABgzAAAHNAAAKzQAAOQ0AAD4NAAAWjUAAKo1AAC-NQAAYTYAANA2AAAJNwAAMjcAAEo4AACAOAAAvTgAAA85AAAcOQAAIjkAACM5AAAuOQAARTkAAF85AADDOQAAyDkAAMM6AABCOwAAQzsAAJA7AAAbPAAASjwAAJI8AADUPAAAGT0AAB49AAD9PgAAbj8AAMM_AAABQAAAFkAAAAxBAAA1QQAAQ0EAAFxBAABlQQAA2UEAAO1BAAAhQgAAAUMAAK1DAABQRAAAXEQAAGFEAACBRQAAhkUAAD1GAACyRgAAt0YAAP5GAAB2RwAA1UcAAB1JAAAtSQAAzkoAAPZKAAAnSwAAe0sAADxMAABrTAAAykwAAKVNAAAfTgAAa04AALBOAADfTgAA_U4AADNPAABBTwAASU8AAFRPAAAQUAAAGVAAALRQAACWUQAAn1EAAKJRAADsUQAA8VEAAFRSAACgUgAArFIAALdSAADvUgAAPFQAACpVAABfVQAAyFUAAOlVAAAwVgAADVcAAMpXAADZVwAA8FcAAAdYAAAOWAAAPFgAAElYAAB0WAAAm1gAAP1YAAAGWQAAGlkAAGBZAACpWQAAIVoAAGZaAACaWgAAtVoAAPlaAAB5WwAA-lsAAP9bAACBXAAAolwAABldAAC5XQAAdV4AALJeAACBXwAAmV8AAJ1fAACpXwAA1F8AAAZgAABwYAAAeGAAANpgAAAYYgAATWIAAHhiAAC3YgAA52IAADBjAABoYwAApWMAAOpjAADwYwAAJGQAAGtkAABuZAAAwWQAAA9lAAAiZQAAQGUAAHdmAADgZgAAoWcAAL9nAAAPaAAAs2gAADRpAACzaQAA-WkAAAFqAAAtagAAfWoAACVrAABDawAA-2sAAApsAABWbAAACm0AAI1tAADjbQAAJ24AAD9uAADjbgAAMG8AAI9vAACRbwAAGXAAACJwAABScAAA9XAAANVxAADccQAA6nEAAPBxAABYcgAAX3IAAK5yAADDcgAAK3MAADhzAADpcwAAPHQAAId0AAC4dAAAAXUAAAh1AAAhdQAAWHUAAMt1AAD6dgAALncAAKt3AADTeAAAAnkAAB15AACIeQAAoHkAANp5AAD5eQAAOXoAAFl6AACUegAA4HoAAPl6AAASewAAUHsAAJt7AADJewAAdXwAAJp8AACpfAAAt3wAAAV-AADtfgAA-34AAEB_AABgfwAA4X8AAA%3D%3D%22,%221x4AAEpFAAA%3D%22,%22%22]}]}</rfcli>
<TREES>
<Tree tree_index="0" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.7084999978542329"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.9554907430890185" class0="0" class1="0.9554907430890185" class2="0.04450925691098148" rows="78.86" count="42"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.522949875168043" class0="0.023237948914922223" class1="0.4538121759170347" class2="0.522949875168043" rows="104.13999999999999" count="47"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.554722160160863" class0="0.554722160160863" class1="0.028502122498483922" class2="0.416775717340653" rows="313.31000000000006" count="159"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.59429580081754" class0="0.05667038275733929" class1="0.34903381642512077" class2="0.59429580081754" rows="322.91999999999996" count="152"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.25400002300739283"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6025485085432957" class0="0.23660584998551984" class1="0.1608456414711845" class2="0.6025485085432957" rows="172.65" count="89"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7151442770736217" class0="0.03787032399738029" class1="0.7151442770736217" class2="0.24698539892899796" rows="259.57" count="132"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.8167801245127131" class0="0.016582300576016756" class1="0.16663757491127015" class2="0.8167801245127131" rows="171.87" count="83"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.723212955143808" class0="0.723212955143808" class1="0.022254234762306892" class2="0.25453281009388506" rows="201.31" count="96"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.5375000536441802" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7194999754428865"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6663215787770946" class0="0.01565836298932384" class1="0.6663215787770946" class2="0.31802005823358137" rows="154.55" count="78"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5681078787307275" class0="0.15865905983308978" class1="0.27323306143618276" class2="0.5681078787307275" rows="424.17999999999995" count="212"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.718041793387619" class0="0.10222701854213675" class1="0.1797311880702443" class2="0.718041793387619" rows="101.92999999999999" count="53"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9194332662642521" class0="0.9194332662642521" class1="0" class2="0.08056673373574783" rows="119.27999999999999" count="57"/>
 </Depth>
</Tree>
<Tree tree_index="3" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="-0.005499999737367035"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5027793751198006" class0="0.3277745830937321" class1="0.1694460417864673" class2="0.5027793751198006" rows="156.51" count="78"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5917864260988146" class0="0.5917864260988146" class1="0.038864995279555226" class2="0.3693485786216301" rows="190.66" count="90"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6872925119881963" class0="0.031077093323496865" class1="0.6872925119881963" class2="0.2816303946883069" rows="216.88" count="104"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7126086293642323" class0="0.07329623418203994" class1="0.21409513645372769" class2="0.7126086293642323" rows="262.36" count="128"/>
 </Depth>
</Tree>
<Tree tree_index="4" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.15299998968839648"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="1"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8645029925340901" class0="0" class1="0.8645029925340901" class2="0.13549700746590979" rows="162.07000000000002" count="80"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5467878208193847" class0="0.06173282321058505" class1="0.3914793559700303" class2="0.5467878208193847" rows="250.91999999999996" count="121"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5934819897084048" class0="0.5934819897084048" class1="0.09914236706689536" class2="0.3073756432246998" rows="174.9" count="90"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.42358948810561714" class0="0.42358948810561714" class1="0.15821812596006143" class2="0.41819238593432145" rows="240.87" count="109"/>
 </Depth>
</Tree>
<Tree tree_index="5" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.2689999788999558"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.4995000213384628"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8934712264450225" class0="0" class1="0.8934712264450225" class2="0.10652877355497747" rows="157.60999999999999" count="78"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6572559492584291" class0="0.048070961896132386" class1="0.2946730888454385" class2="0.6572559492584291" rows="209.69" count="103"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5819217289719626" class0="0.1746130257009346" class1="0.24346524532710284" class2="0.5819217289719626" rows="273.91999999999996" count="131"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7966719234324868" class0="0.7966719234324868" class1="0.036271684159008104" class2="0.1670563924085051" rows="183.89" count="88"/>
 </Depth>
</Tree>
<Tree tree_index="6" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories=""/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.510041841004184" class0="0" class1="0.510041841004184" class2="0.48995815899581585" rows="167.3" count="85"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5358243284294579" class0="0.014581434709022262" class1="0.5358243284294579" class2="0.4495942368615197" rows="230.43" count="114"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.4172904740936445" class0="0.4172904740936445" class1="0.39688830177601647" class2="0.18582122413033908" rows="68.13" count="31"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.543623765295592" class0="0.3745540321391715" class1="0.08182220256523663" class2="0.543623765295592" rows="339.15" count="170"/>
 </Depth>
</Tree>
<Tree tree_index="7" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.2570000141859054" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.4579999893903733"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.5600000321865081"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6304811832990078" class0="0.03538663171690695" class1="0.6304811832990078" class2="0.3341321849840854" rows="267.04999999999995" count="127"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.3980730223123732" class0="0.20436105476673427" class1="0.39756592292089243" class2="0.3980730223123732" rows="315.52000000000004" count="144"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7744837758112094" class0="0.12684365781710916" class1="0.09867256637168141" class2="0.7744837758112094" rows="67.80000000000001" count="37"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5891832690101179" class0="0.5891832690101179" class1="0.01256910399499322" class2="0.39824762699488897" rows="191.74" count="92"/>
 </Depth>
</Tree>
<Tree tree_index="8" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.5805000364780425" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6656391659111515" class0="0.24333635539437895" class1="0.09102447869446963" class2="0.6656391659111515" rows="275.75" count="134"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6256542180431119" class0="0.016736154232827705" class1="0.6256542180431119" class2="0.3576096277240605" rows="338.18999999999994" count="169"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7372169040392249" class0="0.1337847303292085" class1="0.12899836563156666" class2="0.7372169040392249" rows="85.66" count="42"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9415337889141989" class0="0.9415337889141989" class1="0" class2="0.05846621108580106" rows="118.53" count="55"/>
 </Depth>
</Tree>
<Tree tree_index="9" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="2" split_value="0" missing="left" categories="0_2_5_12_13_19_20_23_26_27_28_31_35_41_42_43_44"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="1"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.8413245342521755" class0="0" class1="0.15867546574782457" class2="0.8413245342521755" rows="171.23" count="85"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.851213902376693" class0="0" class1="0.851213902376693" class2="0.14878609762330688" rows="195.65000000000003" count="99"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5084615731756849" class0="0.5084615731756849" class1="0.09490500473848097" class2="0.39663342208583413" rows="221.59000000000003" count="102"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.43553344657445603" class0="0.43553344657445603" class1="0.17608994580603413" class2="0.3883766076195099" rows="247.26" count="114"/>
 </Depth>
</Tree>
<Tree tree_index="10" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" missing="left" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.49728317659352145" class0="0.35762800417972834" class1="0.14508881922675027" class2="0.49728317659352145" rows="191.4" count="95"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.46396288679516" class0="0.4634367975512937" class1="0.07260031565354633" class2="0.46396288679516" rows="209.08999999999997" count="96"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5794661645807953" class0="0.007752796544467826" class1="0.5794661645807953" class2="0.41278103887473694" rows="180.57999999999998" count="95"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.4895417056372757" class0="0.036391463310942944" class1="0.47406683105178127" class2="0.4895417056372757" rows="235.22000000000003" count="114"/>
 </Depth>
</Tree>
<Tree tree_index="11" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories=""/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5521718319971282" class0="0.3825535479238962" class1="0.06527462007897572" class2="0.5521718319971282" rows="167.14" count="79"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5600018942981625" class0="0.5600018942981625" class1="0.04910967986361054" class2="0.3908884258382269" rows="211.16" count="99"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.38316467341306343" class0="0.31957221711131556" class1="0.38316467341306343" class2="0.297263109475621" rows="86.96" count="38"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5353182479820034" class0="0.017017334921265052" class1="0.5353182479820034" class2="0.4476644170967315" rows="377.84999999999997" count="184"/>
 </Depth>
</Tree>
<Tree tree_index="12" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.25400002300739283" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="1.3665000796318052" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7138858418126112" class0="0" class1="0.7138858418126112" class2="0.2861141581873889" rows="264.37" count="125"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5493046987027712" class0="0.26361423283422813" class1="0.1870810684630006" class2="0.5493046987027712" rows="299.87" count="143"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5744454012383647" class0="0.36412842908106774" class1="0.061426169680567515" class2="0.5744454012383647" rows="243.87" count="119"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7693935119887165" class0="0.7693935119887165" class1="0" class2="0.2306064880112835" rows="28.36" count="13"/>
 </Depth>
</Tree>
<Tree tree_index="13" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.18449998646974566"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories=""/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8830495289134757" class0="0" class1="0.8830495289134757" class2="0.11695047108652433" rows="115.69" count="56"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6935732647814911" class0="0.01883617667679364" class1="0.28759055854171534" class2="0.6935732647814911" rows="213.95000000000002" count="104"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.47615354788677783" class0="0.29740209383481964" class1="0.22644435827840245" class2="0.47615354788677783" rows="77.37" count="37"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.4881394147212175" class0="0.4641598947813425" class1="0.047700690497439996" class2="0.4881394147212175" rows="425.78" count="203"/>
 </Depth>
</Tree>
<Tree tree_index="14" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.4210000187158584" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.4925562051714784" class0="0.01687661985413778" class1="0.49056717497438374" class2="0.4925562051714784" rows="165.91000000000003" count="88"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5949977467327626" class0="0.010635421360973412" class1="0.3943668319062641" class2="0.5949977467327626" rows="221.89999999999998" count="106"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6090886107950955" class0="0.20525218050815322" class1="0.18565920869675137" class2="0.6090886107950955" rows="316.44" count="152"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.882139196869468" class0="0.882139196869468" class1="0" class2="0.11786080313053199" rows="107.33000000000001" count="54"/>
 </Depth>
</Tree>
<Tree tree_index="15" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.4749999791383744"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-1.7364999651908877"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="1" class0="0" class1="1" class2="0" rows="25.88" count="15"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6217607614103395" class0="0.05334198572355613" class1="0.6217607614103395" class2="0.3248972528661042" rows="231.15" count="110"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7104833145720615" class0="0.013980173572025127" class1="0.27553651185591344" class2="0.7104833145720615" rows="275.39" count="136"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5857044673539519" class0="0.5857044673539519" class1="0.01965635738831615" class2="0.39463917525773196" rows="291" count="139"/>
 </Depth>
</Tree>
<Tree tree_index="16" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="0.47250001132488245"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.014500000048428772"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.640941245824327" class0="0.2481823540970721" class1="0.1108764000786009" class2="0.640941245824327" rows="203.56" count="100"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.866912978539423" class0="0.866912978539423" class1="0" class2="0.133087021460577" rows="127.21000000000001" count="60"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7074577825322839" class0="0.0349965614732177" class1="0.7074577825322839" class2="0.25754565599449836" rows="261.74" count="121"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6329055720436401" class0="0.12435731304602266" class1="0.24273711491033734" class2="0.6329055720436401" rows="239.23" count="119"/>
 </Depth>
</Tree>
<Tree tree_index="17" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="0.19550000876188275"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="-0.6474999487400056"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7575118022771453" class0="0" class1="0.7575118022771453" class2="0.24248819772285476" rows="180.05" count="94"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7725029257619701" class0="0.023049916043352162" class1="0.20444715819467765" class2="0.7725029257619701" rows="196.53" count="93"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5862408669238979" class0="0.04876446925539775" class1="0.36499466382070433" class2="0.5862408669238979" rows="121.80999999999999" count="61"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.6073348575665822" class0="0.6073348575665822" class1="0.018877834764876724" class2="0.37378730766854107" rows="323.65999999999997" count="152"/>
 </Depth>
</Tree>
<Tree tree_index="18" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.22300001233816144" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.42202055411983896" class0="0.3497806358555202" class1="0.2281988100246409" class2="0.42202055411983896" rows="166.39" count="80"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.4985403329065301" class0="0.4985403329065301" class1="0.043738796414852746" class2="0.45772087067861716" rows="195.25" count="97"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7073635411043725" class0="0.023592544374940464" class1="0.7073635411043725" class2="0.26904391452068716" rows="314.92999999999995" count="149"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7318328415563027" class0="0.1337404789679544" class1="0.1344266794757428" class2="0.7318328415563027" rows="145.73000000000002" count="74"/>
 </Depth>
</Tree>
<Tree tree_index="19" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.28250001370906824" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7599999606609346"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6174996703151786" class0="0.015956745351444018" class1="0.6174996703151786" class2="0.36654358433337725" rows="151.66000000000003" count="73"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5250667300932901" class0="0.13605010703242687" class1="0.3388831628742831" class2="0.5250667300932901" rows="378.39" count="188"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.762589928057554" class0="0.06927491714493574" class1="0.1681351547975103" class2="0.762589928057554" rows="123.71000000000001" count="66"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.808809234507898" class0="0.808809234507898" class1="0" class2="0.1911907654921021" rows="164.6" count="73"/>
 </Depth>
</Tree>
<Tree tree_index="20" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.5649999678134919"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.921160483175151" class0="0" class1="0.921160483175151" class2="0.078839516824849" rows="92.72" count="44"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6630466686234223" class0="0.03443890030329713" class1="0.3025144310732805" class2="0.6630466686234223" rows="102.21000000000001" count="53"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5988896824881501" class0="0.050808389065645075" class1="0.3503019284462048" class2="0.5988896824881501" rows="308.02000000000004" count="155"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.49510725783316856" class0="0.49510725783316856" class1="0.056322315366716606" class2="0.4485704268001148" rows="313.73" count="148"/>
 </Depth>
</Tree>
<Tree tree_index="21" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="1"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5354313258352263" class0="0.01977948916837498" class1="0.5354313258352263" class2="0.44478918499639875" rows="180.48999999999998" count="91"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.48356939185714953" class0="0.04786612443322582" class1="0.46856448370962467" class2="0.48356939185714953" rows="213.93" count="105"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.4859854829704075" class0="0.4859854829704075" class1="0.0684533780011167" class2="0.4455611390284757" rows="179.10000000000002" count="87"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.4742977414393265" class0="0.3483769124908929" class1="0.1773253460697806" class2="0.4742977414393265" rows="247.06" count="117"/>
 </Depth>
</Tree>
<Tree tree_index="22" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.18449998646974566"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.5375000536441802"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8675841235210204" class0="0" class1="0.8675841235210204" class2="0.1324158764789796" rows="119.17" count="62"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6666666666666666" class0="0" class1="0.3333333333333333" class2="0.6666666666666666" rows="213.99" count="107"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6532783742331288" class0="0.2326175869120654" class1="0.11410403885480569" class2="0.6532783742331288" rows="312.96000000000004" count="152"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7609478452781973" class0="0.7609478452781973" class1="0.021024509234522013" class2="0.2180276454872808" rows="172.18" count="79"/>
 </Depth>
</Tree>
<Tree tree_index="23" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.25400002300739283" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7084999978542329"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7173123486682809" class0="0" class1="0.7173123486682809" class2="0.28268765133171914" rows="181.72" count="89"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.4346897306309592" class0="0.1324701714166623" class1="0.4346897306309592" class2="0.43284009795237843" rows="383.85999999999996" count="186"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.704891807695546" class0="0.704891807695546" class1="0" class2="0.29510819230445395" rows="118.77" count="59"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.830244465277277" class0="0.07016658253407371" class1="0.09958895218864931" class2="0.830244465277277" rows="138.67" count="66"/>
 </Depth>
</Tree>
<Tree tree_index="24" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.25400002300739283"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.6659999787807466"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6438761617237909" class0="0.014325460249807612" class1="0.6438761617237909" class2="0.34179837802640145" rows="168.93" count="80"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.4308149576254168" class0="0.18339558983010001" class1="0.3857894525444833" class2="0.4308149576254168" rows="248.96999999999997" count="127"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7292043633355736" class0="0.029571421185958742" class1="0.24122421547846765" class2="0.7292043633355736" rows="193.43" count="96"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7557641395908543" class0="0.7557641395908543" class1="0.03412755716004814" class2="0.21010830324909746" rows="207.75" count="97"/>
 </Depth>
</Tree>
<Tree tree_index="25" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" missing="left" categories=""/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.4139700078926598" class0="0.4139700078926598" class1="0.3307024467245462" class2="0.25532754538279395" rows="76.02" count="37"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.48497182216656237" class0="0.48497182216656237" class1="0.07385723231058233" class2="0.44117094552285535" rows="319.4" count="157"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6689234585766707" class0="0.03690113184143883" class1="0.6689234585766707" class2="0.29417540958189053" rows="193.49" count="99"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5759399197686351" class0="0.026681593432223153" class1="0.39737848679914173" class2="0.5759399197686351" rows="214.38" count="107"/>
 </Depth>
</Tree>
<Tree tree_index="26" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.2555000036954879" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.7084999978542329"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6683664892126646" class0="0.040683664892126645" class1="0.6683664892126646" class2="0.2909498458952088" rows="178.45" count="83"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.48182476466328744" class0="0.1575959449674149" class1="0.3605792903692976" class2="0.48182476466328744" rows="345.25" count="168"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.7954720145342743" class0="0.07462790860177484" class1="0.1299000768639508" class2="0.7954720145342743" rows="143.11" count="73"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.7517676285113701" class0="0.7517676285113701" class1="0" class2="0.24823237148862984" rows="156.99" count="76"/>
 </Depth>
</Tree>
<Tree tree_index="27" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.47549997270107275"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-1.7364999651908877"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="1" class0="0" class1="1" class2="0" rows="36.55" count="20"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5541292602672949" class0="0.0267701182109924" class1="0.5541292602672949" class2="0.4191006215217126" rows="246.17000000000002" count="119"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5791823029824215" class0="0.0441635394035157" class1="0.3766541576140628" class2="0.5791823029824215" rows="253.15" count="128"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.546792618629174" class0="0.546792618629174" class1="0.03650410076157" class2="0.416703280609256" rows="273.12" count="133"/>
 </Depth>
</Tree>
<Tree tree_index="28" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="-0.733499974012375"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-1.2904999852180483"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5512202954399485" class0="0" class1="0.4487797045600514" class2="0.5512202954399485" rows="62.28" count="31"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.7787667907428386" class0="0" class1="0.7787667907428386" class2="0.22123320925716136" rows="123.58" count="60"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.50432120419683" class0="0.50432120419683" class1="0.06138980132027935" class2="0.43428899448289054" rows="313.57000000000005" count="155"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5786121354341268" class0="0.027031969036662298" class1="0.3943558955292109" class2="0.5786121354341268" rows="328.13" count="154"/>
 </Depth>
</Tree>
<Tree tree_index="29" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.3195000141859054" missing="left"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="0.5600000321865081"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6074419822020589" class0="0.23202756935962307" class1="0.1605304484383179" class2="0.6074419822020589" rows="229.24" count="110"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.5446601372353528" class0="0.06867632396926866" class1="0.5446601372353528" class2="0.38666353879537857" rows="341.02000000000004" count="165"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5520152939302214" class0="0.31320694599330895" class1="0.13477776007646966" class2="0.5520152939302214" rows="62.77" count="33"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.5728655916696154" class0="0.5728655916696154" class1="0.053480260830005566" class2="0.3736541475003792" rows="197.82999999999998" count="92"/>
 </Depth>
</Tree>
<Tree tree_index="30" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories=""/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.6156695786796417" class0="0.01199823067566073" class1="0.6156695786796417" class2="0.3723321906446975" rows="180.86" count="84"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.49743833017077793" class0="0.03500948766603415" class1="0.46755218216318783" class2="0.49743833017077793" rows="210.8" count="103"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.42259625075589596" class0="0.29681515823422694" class1="0.28058859100987704" class2="0.42259625075589596" rows="99.22" count="45"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.5482749630659598" class0="0.35242316271255175" class1="0.09930187422148837" class2="0.5482749630659598" rows="345.21000000000004" count="168"/>
 </Depth>
</Tree>
<Tree tree_index="31" depth="2" leaf_nodes_num="4">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="0.28100000321865076" missing="left"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="-0.10749999806284906"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6404035133489869" class0="0.20719192973302025" class1="0.15240455691799287" class2="0.6404035133489869" rows="229.98" count="112"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" leaf_node_label="0" leaf_confidence="0.9137931034482759" class0="0.9137931034482759" class1="0" class2="0.08620689655172416" rows="111.35999999999999" count="51"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" leaf_node_label="1" leaf_confidence="0.8219501133786848" class0="0.01959183673469388" class1="0.8219501133786848" class2="0.15845804988662132" rows="220.49999999999997" count="102"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" leaf_node_label="2" leaf_confidence="0.6823440643863179" class0="0.08098591549295776" class1="0.23667002012072436" class2="0.6823440643863179" rows="278.32" count="135"/>
 </Depth>
</Tree>
</TREES>
</RandomClassificationForestModel>
