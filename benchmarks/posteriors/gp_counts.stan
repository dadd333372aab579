// Counts whose log rate is a latent Gaussian process; centred, since the counts are large.
data {
  int<lower=1> N;
  array[N] real x;
  array[N] int<lower=0> y;
}
parameters {
  real mu;
  real<lower=0> amplitude;
  real<lower=0> length_scale;
  vector[N] f;
}
model {
  matrix[N, N] K = add_diag(gp_matern32_cov(x, amplitude, length_scale), 1e-6);
  mu ~ normal(3, 2);
  amplitude ~ normal(0, 1);
  length_scale ~ inv_gamma(8, 8);
  f ~ multi_normal_cholesky(rep_vector(mu, N), cholesky_decompose(K));
  y ~ poisson_log(f);
}
