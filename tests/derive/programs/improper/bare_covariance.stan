data {
  int<lower=1> J;
}
parameters {
  cov_matrix[J] spread;  // no prior draws: spread
}
model {
}
