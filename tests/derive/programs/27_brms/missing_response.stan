// outcomes: Y 3
// data: {"Y": [0.3, Infinity, 1.9, 0.1, Infinity], "Nmi": 2, "Jmi": [2, 5]}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] Y;
  int<lower=0> Nmi;
  array[Nmi] int<lower=1> Jmi;
}
parameters {
  real a;
  real<lower=0> s;
  vector[K] beta;
  vector[Nmi] Ymi;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  vector[N] Yl = Y;
  vector[N] mu = rep_vector(0.0, N);
  Yl[Jmi] = Ymi;
  mu += a + X * beta;
  target += normal_lpdf(Yl | mu, s);
}
