#pragma once

#include "knr/core/matrix.h"

// The heavy double-precision operations, on the dispatched kernels and on all threads. Each entry
// is summed in one order, whatever the number of threads. Shapes are the caller's to get right.
namespace knr {

double Dot(ConstVectorRef a, ConstVectorRef b);
double SquaredDistance(ConstVectorRef a, ConstVectorRef b);
double RootMeanSquare(ConstVectorRef values);  // 0 if there are none
bool AllFinite(ConstVectorRef values);

// c += alpha·a·b
void AddProduct(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c);
// c += alpha·aᵀ·b
void AddTransposedProduct(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c);
// c += alpha·a·bᵀ
void AddProductTransposed(double alpha, ConstMatrixRef a, ConstMatrixRef b, MatrixRef c);
// c += the first c.rows rows of aᵀa. Entries below the diagonal are left undefined.
void AddGram(ConstMatrixRef a, MatrixRef c);

// Turns [A | B], of which A's upper triangle is read, into [R | R⁻ᵀB] with RᵀR = A. Returns false
// if A is not positive definite to working precision.
bool Cholesky(MatrixRef augmented);
// x ← x·R⁻¹ and x ← x·R⁻ᵀ, for upper triangular R.
void SolveUpper(ConstMatrixRef r, MatrixRef x);
void SolveUpperTransposed(ConstMatrixRef r, MatrixRef x);
// (RᵀR)⁻¹
Matrix CholeskyInverse(ConstMatrixRef r);

// As columns, by increasing eigenvalue. Only the upper triangle is read.
Matrix Eigenvectors(ConstMatrixRef symmetric);

// For a matrix with few rows: its largest singular value, and U·Vᵀ of its thin SVD.
double SpectralNorm(ConstMatrixRef m);
Matrix PolarFactor(ConstMatrixRef m);

}  // namespace knr
