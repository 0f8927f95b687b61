<?xml version="1.0" ?>
<!-- What TMVA's BDT does with an empty option string. -->
<RandomForestConfig>
	<Method>adaboost</Method>
	<TreesNum>800</TreesNum>
	<MaxDepth>3</MaxDepth>
	<nCuts>20</nCuts>
	<MinNodeSize>5%</MinNodeSize>
	<SeparationType>GiniIndex</SeparationType>
	<AdaBoostBeta>0.5</AdaBoostBeta>
	<BalanceClasses>true</BalanceClasses>
</RandomForestConfig>
