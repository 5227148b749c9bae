"""The operator types that are known, as of ONNX 1.24 and ONNX Runtime 1.32."""


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


DEFINED_BY_OTHERS = _types("""
    AffineGrid Attention Bernoulli BlackmanWindow CastLike CausalConvWithState Celu CenterCropPad
    DepthToSpace DynamicQuantizeLinear Elu FlexAttention GeGLU Gelu GreaterOrEqual
    GroupNormalization GroupedMatMul HammingWindow HannWindow HardSigmoid HardSwish
    LayerNormalization LessOrEqual LinearAttention LogCumSumExp LogSoftmax
    MeanVarianceNormalization Mish NegativeLogLikelihoodLoss Pack RMSNormalization Range ReduceL1
    ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare RotaryEmbedding Selu SequenceMap Shrink
    SoftmaxCrossEntropyLoss Softplus Softsign SpaceToDepth SwiGLU Swish ThresholdedRelu Unpack
""")
"""If no provider has a kernel for one of these, the runtime replaces it by its definition."""

PARTS_OF = {
    "Clip": ("Less", "Where", "Identity"),
    "Gemm": ("Transpose", "MatMul", "FusedMatMul", "Mul", "Add"),
    "LeakyRelu": ("Less", "Mul", "Where"),
    "PRelu": ("Less", "Mul", "Where"),
    "Relu": ("Max",),
    "Softmax": ("ReduceMax", "Sub", "Exp", "ReduceSum", "Div"),
}
"""These have definitions too. Most models have some of them, so their parts are spelt out."""

IN_NO_DEFINITION = _types("""
    Acos Acosh ArgMax ArgMin ArrayFeatureExtractor Asin Asinh Atan Atanh AveragePool
    BatchNormalization Binarizer BitCast BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor CastMap
    CategoryMapper Col2Im Compress ConcatFromSequence ConvInteger ConvTranspose Cosh CumProd CumSum
    DFT DeformConv DequantizeLinear DequantizePacked Det DictVectorizer Dropout Einsum EyeLike
    FeatureVectorizer Floor GRU GatherND GlobalAveragePool GlobalLpPool GlobalMaxPool GridSample
    Hardmax ImageDecoder Imputer InstanceNormalization LRN LSTM LabelEncoder LinearClassifier
    LinearRegressor LpNormalization LpPool MatMulInteger MaxPool MaxRoiPool MaxUnpool Mean
    MelWeightMatrix Multinomial NonMaxSuppression NonZero Normalizer OneHot OneHotEncoder Optional
    OptionalGetElement OptionalHasElement QLinearConv QLinearMatMul RNN RandomNormal
    RandomNormalLike RandomUniform RegexFullMatch Resize ReverseSequence RoiAlign STFT SVMClassifier
    SVMRegressor Scaler Scatter ScatterElements ScatterND SequenceConstruct SequenceErase Sign Sin
    Sinh SplitToSequence StringConcat StringNormalizer StringSplit Tan TensorScatter TfIdfVectorizer
    Tile TopK TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor Trilu Unique Upsample Xor
    ZipMap
""")
_IN_DEFINITIONS = _types("""
    Abs Add And Cast Ceil Concat Constant ConstantOfShape Conv Cos Div Equal Erf Exp Expand Expm1
    Flatten Gather GatherElements Greater Identity If IsInf IsNaN Less Log Log1p Loop MatMul Max Min
    Mod Mul Neg Not Or Pad Pow QuantizeLinear RandomUniformLike Reciprocal ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum Reshape Round Scan SequenceAt SequenceEmpty SequenceInsert
    SequenceLength Shape Sigmoid Size Slice Split Sqrt Squeeze Sub Sum Tanh Transpose Unsqueeze
    Where
""")
# The runtime's optimisers make none of these out of operators of another sort.
_OF_THE_RUNTIME = _types("""
    BeamSearch CDist CropAndResize DynamicQuantizeLSTM GatherBlockQuantized GreedySearch
    GroupQueryAttention Inverse MatMulBnb4 MoE MultiHeadAttention QAttention QLinearAveragePool
    QLinearConcat QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid
    QLinearSoftmax QLinearWhere QMoE Sampling Tokenizer WhisperBeamSearch
""")
KNOWN = DEFINED_BY_OTHERS.union(PARTS_OF, IN_NO_DEFINITION, _IN_DEFINITIONS, _OF_THE_RUNTIME)
