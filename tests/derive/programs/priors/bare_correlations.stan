// drawn by: mcmc
parameters {
  cholesky_factor_corr[3] factor;
  corr_matrix[3] whole;
}
model {
}
