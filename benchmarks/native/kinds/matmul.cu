// cuBLASLt's multiply, by the fastest of the algorithms that its heuristic offers.
#include <cublasLt.h>

#include "../timing.cuh"

namespace {

struct Number {
  cudaDataType stored, result, scale;
  cublasComputeType_t compute;
  size_t stored_size, result_size;
};

// In the order of `TYPES`: float64, float32, tf32, float16, bfloat16, float8 and int8.
const Number NUMBERS[] = {
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 8, 8},
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 4, 4},
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 4, 4},
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 2, 2},
    {CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 2, 2},
    {CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 1, 2},
    {CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 1, 4},
};
const int MOST_ALGORITHMS = 8;
const size_t FEW_ROWS = 16;

const void *scalar(cudaDataType type, int value) {
  static const double doubles[] = {0, 1};
  static const float floats[] = {0, 1};
  static const int integers[] = {0, 1};
  if (type == CUDA_R_64F) return doubles + value;
  if (type == CUDA_R_32F) return floats + value;
  return integers + value;
}

}  // namespace

// Multiplies m x k by k x n. The matrices are row-major, so cuBLAS computes the transposed product. An 8-bit
// `right` is stored transposed. Returns the algorithm's place from 1; given as `known`, it saves another search.
extern "C" int matmul(const void *left, const void *right, void *answer, size_t m, size_t k, size_t n, int type,
                      int known, int calls, double *seconds) {
  const Number number = NUMBERS[type];
  const bool transposed = number.stored_size == 1;
  const size_t workspace_size = 64 << 20;
  Buffer rows(m * k * number.stored_size, left), weights(k * n * number.stored_size, right);
  Buffer product(m * n * number.result_size), workspace(workspace_size);

  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t of_rows, of_weights, of_product;
  cublasLtMatmulPreference_t preference;
  CHECK(cublasLtCreate(&handle));
  CHECK(cublasLtMatmulDescCreate(&operation, number.compute, number.scale));
  if (transposed) {
    const cublasOperation_t transpose = CUBLAS_OP_T;
    CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
  }
  if (number.stored == CUDA_R_8F_E4M3) {
    const int8_t fast = 1;
    CHECK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &fast, sizeof fast));
  }
  CHECK(transposed ? cublasLtMatrixLayoutCreate(&of_weights, number.stored, k, n, k)
                   : cublasLtMatrixLayoutCreate(&of_weights, number.stored, n, k, n));
  CHECK(cublasLtMatrixLayoutCreate(&of_rows, number.stored, k, m, k));
  CHECK(cublasLtMatrixLayoutCreate(&of_product, number.result, n, m, n));
  CHECK(cublasLtMatmulPreferenceCreate(&preference));
  CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_size,
                                             sizeof workspace_size));
  cublasLtMatmulHeuristicResult_t algorithms[MOST_ALGORITHMS];
  int found = 0;
  CHECK(cublasLtMatmulAlgoGetHeuristic(handle, operation, of_weights, of_rows, of_product, of_product, preference,
                                       MOST_ALGORITHMS, algorithms, &found));
  CHECK(found == 0);

  int used = 0;
  auto multiply = [&](int variant) {
    used = known ? known - 1 : variant;
    CHECK(cublasLtMatmul(handle, operation, scalar(number.scale, 1), weights.data, of_weights, rows.data, of_rows,
                         scalar(number.scale, 0), product.data, of_product, product.data, of_product,
                         &algorithms[used].algo, workspace.data, workspace_size, 0));
  };
  best_of(known ? 0 : found, multiply, calls, seconds, m <= FEW_ROWS);
  product.read(answer, m * n * number.result_size);

  CHECK(cublasLtMatmulPreferenceDestroy(preference));
  for (auto layout : {of_rows, of_weights, of_product}) CHECK(cublasLtMatrixLayoutDestroy(layout));
  CHECK(cublasLtMatmulDescDestroy(operation));
  CHECK(cublasLtDestroy(handle));
  return used + 1;
}
