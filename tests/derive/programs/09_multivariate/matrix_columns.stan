// outcomes: Y 3
// check: units
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  vector[J] alpha;
  vector<lower=0>[J] tau;
  cholesky_factor_corr[J] R;
}
model {
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  R ~ lkj_corr_cholesky(2);  // prior
  for (k in 1:K) Y[:, k] ~ multi_normal_prec(alpha * k, quad_form_diag(R * R', tau));
}
