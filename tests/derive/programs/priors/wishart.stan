parameters {
  cov_matrix[2] S;
  cov_matrix[2] W;
  cholesky_factor_cov[2] factor;
}
model {
  S ~ inv_wishart(6, [[2, 0.5], [0.5, 1]]);
  W ~ wishart(4, S);
  factor ~ wishart_cholesky(5, [[1, 0], [0.5, 2]]);
}
