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
<rfcli>{%22version%22%3A4,%22n_features%22%3A3,%22classes%22%3A[],%22n_targets%22%3A1,%22layout%22%3A{%22features%22%3A[{%22name%22%3A%22size%22},{%22name%22%3A%22colour%22,%22kind%22%3A%22category%22,%22categories%22%3A[%22blue%22,%22green%22,%22red%22,%22white%22]},{%22name%22%3A%22town%22,%22kind%22%3A%22category%22,%22categories%22%3A[%22town%200%22,%22town%201%22,%22town%2010%22,%22town%2011%22,%22town%2012%22,%22town%2013%22,%22town%2014%22,%22town%2015%22,%22town%2016%22,%22town%2017%22,%22town%2018%22,%22town%2019%22,%22town%202%22,%22town%2020%22,%22town%2021%22,%22town%2022%22,%22town%2023%22,%22town%2024%22,%22town%2025%22,%22town%2026%22,%22town%2027%22,%22town%2028%22,%22town%2029%22,%22town%203%22,%22town%2030%22,%22town%2031%22,%22town%2032%22,%22town%2033%22,%22town%2034%22,%22town%2035%22,%22town%2036%22,%22town%2037%22,%22town%2038%22,%22town%2039%22,%22town%204%22,%22town%2040%22,%22town%2041%22,%22town%2042%22,%22town%2043%22,%22town%2044%22,%22town%205%22,%22town%206%22,%22town%207%22,%22town%208%22,%22town%209%22]}],%22targets%22%3A[{%22name%22%3A%22score%22}],%22weights%22%3A[{%22name%22%3A%22w%22}],%22groups%22%3A[],%22is_named%22%3Atrue,%22columns%22%3A[%22size%22,%22colour%22,%22town%22,%22score%22,%22w%22],%22mixes_conventions%22%3Afalse,%22knows_units%22%3Atrue,%22missing%22%3A[],%22not_missing%22%3A[],%22percent%22%3Anull,%22time_zone%22%3Anull,%22exact_spelling%22%3Afalse},%22options%22%3A{%22method%22%3A%22forest%22,%22max_depth%22%3A3,%22trees%22%3A3,%22split_variables%22%3A1,%22min_samples_split%22%3A5,%22min_leaf_fraction%22%3A0.0,%22randomness%22%3A1,%22cuts%22%3A50,%22bootstrap%22%3Atrue,%22sample_fraction%22%3A1.0,%22stratify%22%3Afalse,%22priors%22%3A[],%22voting%22%3A%22soft%22,%22calibrate%22%3Atrue,%22criterion%22%3A%22variance%22,%22normalize_targets%22%3Afalse,%22regression_accuracy%22%3A0.0,%22stop_error%22%3A-1.0,%22patience%22%3A0,%22seed%22%3A0,%22holdout%22%3A0.0},%22n_training_rows%22%3A400,%22output%22%3A{%22pooling%22%3A%22weighted%20mean%22},%22intervals%22%3A{%22centre%22%3A[-0.085],%22floor%22%3A[0.045126783562671524],%22quantiles%22%3A[[0.039613,0.14334,0.15332,0.24378,0.24548,0.29009,0.29009,0.40492,0.48134,0.56362,0.57964,0.63017,0.65396,0.84882,0.88741,0.88741,0.90956,0.929,0.929,0.929,0.98196,1.0659,1.1252,1.3169,1.5066,1.5679,1.575,1.6299,1.8124,1.9125,1.9125,2.0233,2.0891,2.0933,2.1984,2.3777,2.5119,2.6218,2.6455,3.0242,3.5051,3.8153,4.1853,4.39,4.6581,5.4774,5.9614,6.1207,6.2752,6.6652,6.7188,7.3038,7.811,8.399,8.7907,9.3146,10.094,10.766,11.806,12.088,12.547,12.882,13.66,13.74,14.143,14.929,15.148,15.978,15.978,15.978,15.978,16.189,16.883,18.51,19.852,20.251,21.615,21.647,24.25,24.886,25.309,26.845,27.077,27.478,27.906,28.307,29.685,31.083,31.176,31.457,32.209,34.133,36.925,39.141,42.938,45.121,50.914,63.231,63.231,63.231,65.292,119.72]]},%22boosting%22%3Anull,%22fingerprint%22%3A%220cf8977ada87b380%201159c77808bc14c4%22,%22merged_runs%22%3A[],%22saw_missing%22%3Atrue,%22is_weighted%22%3Atrue,%22sketches%22%3A[{%22rounding%22%3A{%22features%22%3A[0,2,1],%22exponents%22%3A[-8,-4,-8,-7],%22row_bits%22%3A13},%22digest%22%3A%22999efd480d7e7833%22,%22chance%22%3A0.00125,%22coverage%22%3A4294967296,%22hash_bits%22%3A15,%22hashes%22%3A[%22cwAAAJcAAADNAAAAZwEAAHEBAACPAQAABAMAAEcDAABrAwAA5gMAAEoEAABLBAAAdgQAAOAEAAAFBQAAegUAAJIFAADrBQAAnQYAAGgHAAAgCAAA4ggAAOsIAAA0CQAAQwkAAFkJAAC9CQAA8gkAAIELAACDCwAAtwsAACoMAAArDAAARgwAAFwMAABjDAAA4QwAALENAADkDQAAdQ4AAA4PAAA3DwAAhg8AAI0PAADqDwAAJxAAADwQAAB_EAAApRAAABMRAABjEQAA7REAAIMSAAABEwAAAxMAAGsTAADqEwAAVxQAAHoUAAADFgAARxYAAF8XAABtGAAAcRgAAN8YAADnGAAAJxkAADYZAAByGQAAuhkAAMIZAACRGgAAlBoAAPEaAAAlGwAAnxsAAK4bAADUGwAA2xsAAPgbAAAkHAAAQhwAAE8cAACOHAAAAx0AADUdAABkHQAA1R0AAJoeAABeHwAA4B8AAG4gAADCIAAA6yAAACYhAAA2IQAAPyEAAFIhAABwIQAAnSEAANYhAAA7IgAAZSIAAKUiAADoIgAA-CIAACYjAACQIwAA7iMAAEEkAACDJAAA8CQAAIYlAAAiJgAAeiYAAIsmAACEJwAAmScAALMnAADNJwAAKygAAN4oAADuKAAANCkAAGQpAABmKQAAiCkAAJcqAADFKgAAMysAAEorAADOKwAABiwAAB0sAAAoLAAAWiwAAHMsAAAMLQAADy0AABAtAAAtLQAAMy0AADUtAABrLQAAdi0AAIMtAACYLQAA6C0AADIuAAByLgAAVS8AAHwvAACZLwAAvy8AAMQvAAAhMAAAUjAAAFgwAADeMAAA4TAAAGIxAACAMQAAnzEAAKUxAACAMgAAvzIAACQzAABLMwAAYTMAAGozAADVMwAA9DMAAIY0AAC8NAAAxTQAAOU0AAA-NQAAgDUAAIw1AACgNQAAADYAAFs2AAB5NgAAjDYAAJQ2AAD_NgAABzcAAFg3AACXNwAANDgAAEM4AABqOAAAcDgAAHg4AAAYOQAAPDkAAFY5AACIOQAAlTkAAM05AADuOQAAZjoAAAA7AABKOwAAbzsAAKg7AAC_OwAA3DsAAF48AADrPAAAFz4AABA_AAB6PwAAsz8AALY_AABbQAAApEAAAMBAAADbQAAAD0EAAD1BAAC2QQAAQEIAAKxCAADUQgAACEMAAJ9DAAAvRAAAZUQAABxFAAA5RQAAtEUAAP5FAAAZRgAAOkYAAO1GAAARRwAATUcAAH1HAADbRwAAVUgAAFlIAABiSAAAdEgAAHZIAAD4SAAA-0gAAP5IAABASQAA80kAAFZKAAAnSwAAVkwAAJdMAAC9TAAA8kwAAApNAACUTQAAKU4AAGJOAABpTgAAak4AABhPAAAyTwAAc1AAAIZQAADLUAAAEFEAAHpRAABbUgAAiFIAAKpSAADWUgAAEFMAAFFTAABpUwAAb1MAALhTAADwUwAA7VUAACVWAADaVgAAl1cAAKdXAAD8WAAABFkAAKlZAADJWQAA2lkAAIRaAADFWgAA1VoAAB1bAADFWwAA7FsAAARcAAA2XAAAmFwAALdcAADcXAAA9lwAAN1dAADtXQAA910AAG5eAAB8XgAAi18AAEZgAAB5YAAAi2AAAPBgAAAwYQAAOWEAAHhhAACLYQAAdWIAAJtiAADdYgAAV2MAAIFjAACmYwAAtWMAANljAADlYwAACWQAAAtkAAA7ZAAAVGQAAKJkAAAPZQAASmUAAG1lAAB-ZgAAd2cAAONnAABdaAAAbWgAABhpAAChaQAAw2kAAPBqAAANawAAamsAAKBrAACzawAAumsAACdtAAD7bQAAMG4AACBwAACVcQAAqHEAAMhxAAAVcgAAG3IAACxyAAAXcwAAPXMAAH9zAACscwAA5HMAACB0AAA1dAAAeHQAAF91AAC-dQAA3XUAADZ2AADSdgAAEXcAAHJ3AAD-dwAAHngAAHJ4AAB6eAAACHkAAAl5AAA3eQAArnkAAOZ5AAAuegAA93oAAHN7AACcewAAzHsAAI58AABcfgAAs34AAMJ-AABWfwAAV38AAGh_AAB1fwAAjH8AALR_AAA%3D%22,%22%22,%22%22]}]}</rfcli>
<TREES>
<Tree tree_index="0" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="1.0415000319480894"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="1_3"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="3"/>
  <elem_node type="1" index="1" split_variable_index="2" split_value="0" categories="0_1_3_4_5_8_9_10_11_15_16_20_22_24_30_31_32_33_36_37_39_40_41"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0" categories="3"/>
  <elem_node type="1" index="3" split_variable_index="1" split_value="0" categories="0"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.123275" MeanOfArrived="1.1237333198134252" rows="49.31" count="53"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.20065" MeanOfArrived="0.8843675554448046" rows="80.25999999999999" count="88"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.170425" MeanOfArrived="-1.4850696787443156" rows="68.17" count="85"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.241175" MeanOfArrived="0.07637275837047788" rows="96.47" count="76"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.178475" MeanOfArrived="3.1884581874212077" rows="71.39" count="18"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.25225" MeanOfArrived="2.4779189296333004" rows="100.89999999999999" count="27"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.191525" MeanOfArrived="0.7973661401905755" rows="76.61" count="24"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.297175" MeanOfArrived="0.36692512829141066" rows="118.87" count="29"/>
 </Depth>
</Tree>
<Tree tree_index="1" depth="3" leaf_nodes_num="7">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.28250001370906824"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="2" split_value="0" missing="left" categories="5_6_12_13_18_19_20_21_23_25_26_27_29_35_39_40_42_43_44"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="2.688000082969665" missing="left"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.5979999601840974"/>
  <elem_node type="1" index="1" split_variable_index="0" split_value="-0.7624999582767488"/>
  <elem_node type="1" index="2" split_variable_index="0" split_value="1.035500109195709"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.053675" MeanOfArrived="3.199" rows="21.470000000000002" count="1"/>
 </Depth>
 <Depth dIndex="3" Nodes="6">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.03245" MeanOfArrived="-0.48398151001540834" rows="12.98" count="36"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.131525" MeanOfArrived="0.4356048279794716" rows="52.61" count="58"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.0376" MeanOfArrived="-1.7666329787234045" rows="15.04" count="46"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.177025" MeanOfArrived="-1.1896493433130912" rows="70.81" count="85"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.456675" MeanOfArrived="0.6307384354300103" rows="182.67000000000002" count="93"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.6707" MeanOfArrived="1.3835376472342331" rows="268.28" count="81"/>
 </Depth>
</Tree>
<Tree tree_index="2" depth="3" leaf_nodes_num="8">
 <Depth dIndex="0" Nodes="1">
  <elem_node type="0" index="0" split_variable_index="0" split_value="0.9975000321865081"/>
 </Depth>
 <Depth dIndex="1" Nodes="2">
  <elem_node type="1" index="0" split_variable_index="0" split_value="-0.47549997270107275"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" categories="0_2"/>
 </Depth>
 <Depth dIndex="2" Nodes="4">
  <elem_node type="1" index="0" split_variable_index="1" split_value="0" categories="0_2"/>
  <elem_node type="1" index="1" split_variable_index="1" split_value="0" missing="left" categories="1_3"/>
  <elem_node type="1" index="2" split_variable_index="1" split_value="0" categories="0"/>
  <elem_node type="1" index="3" split_variable_index="0" split_value="1.3635000586509702"/>
 </Depth>
 <Depth dIndex="3" Nodes="8">
  <elem_node type="2" index="0" split_variable_index="-1" split_value="0" arriveRatio="0.058575" MeanOfArrived="-1.8757652582159627" rows="23.43" count="60"/>
  <elem_node type="2" index="1" split_variable_index="-1" split_value="0" arriveRatio="0.061" MeanOfArrived="-0.29938893442622955" rows="24.400000000000002" count="59"/>
  <elem_node type="2" index="2" split_variable_index="-1" split_value="0" arriveRatio="0.31175" MeanOfArrived="1.1108315156375301" rows="124.7" count="97"/>
  <elem_node type="2" index="3" split_variable_index="-1" split_value="0" arriveRatio="0.342625" MeanOfArrived="-0.6323879605983217" rows="137.05" count="95"/>
  <elem_node type="2" index="4" split_variable_index="-1" split_value="0" arriveRatio="0.151875" MeanOfArrived="0.7069446913580247" rows="60.74999999999999" count="24"/>
  <elem_node type="2" index="5" split_variable_index="-1" split_value="0" arriveRatio="0.189775" MeanOfArrived="0.28525424845211433" rows="75.91" count="18"/>
  <elem_node type="2" index="6" split_variable_index="-1" split_value="0" arriveRatio="0.1524" MeanOfArrived="1.8711159776902888" rows="60.959999999999994" count="19"/>
  <elem_node type="2" index="7" split_variable_index="-1" split_value="0" arriveRatio="0.266225" MeanOfArrived="2.9959300403793785" rows="106.49" count="28"/>
 </Depth>
</Tree>
</TREES>
</RandomRegressionForestModel>
