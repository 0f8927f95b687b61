<?xml version="1.0" ?>
<!-- The textbook's AdaBoost. These are the defaults of the method adaboost. -->
<RandomForestConfig>
	<Method>adaboost</Method>
	<TreesNum>800</TreesNum>
	<MaxDepth>3</MaxDepth>
	<nCuts>20</nCuts>
	<MinNodeSize>5%</MinNodeSize>
	<SeparationType>MisClassificationError</SeparationType>
	<AdaBoostBeta>1</AdaBoostBeta>
	<BalanceClasses>false</BalanceClasses>
</RandomForestConfig>
