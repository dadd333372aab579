// outcomes: y 1
// check: units
data {
  int<lower=0> N;
  vector[N] x;
  array[N] real xa;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
  real<lower=0> phi;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  matrix[N, N] S = add_diag(gp_exp_quad_cov(xa, 1 + s, phi), 0.3);
  y ~ multi_normal_cholesky(b * x, cholesky_decompose(S));
}
