// A large linear regression as an expert writes it: standardised, with the GLM function.
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ student_t(3, 0, 2.5);
  beta ~ std_normal();
  sigma ~ student_t(3, 0, 2.5);
  y ~ normal_id_glm(X, alpha, beta, sigma);
}
