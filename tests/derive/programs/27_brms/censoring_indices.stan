// outcomes: y 5
// check: units
// data: {"cens": [0, 1, -1, 0, 1]}
// replicates with: {"cens": [0, 0, 0, 0, 0]}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int cens;
  vector[N] y;
}
transformed data {
  int Nevent = 0;
  int Nrcens = 0;
  int Nlcens = 0;
  array[N] int Jevent;
  array[N] int Jrcens;
  array[N] int Jlcens;
  for (n in 1:N) {
    if (cens[n] == 0) {
      Nevent += 1;
      Jevent[Nevent] = n;
    } else if (cens[n] == 1) {
      Nrcens += 1;
      Jrcens[Nrcens] = n;
    } else if (cens[n] == -1) {
      Nlcens += 1;
      Jlcens[Nlcens] = n;
    }
  }
}
parameters {
  real a;
  real<lower=0> s;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  vector[N] mu = a + X * beta;
  target += normal_lpdf(y[Jevent[1:Nevent]] | mu[Jevent[1:Nevent]], s);
  target += normal_lccdf(y[Jrcens[1:Nrcens]] | mu[Jrcens[1:Nrcens]], s);
  target += normal_lcdf(y[Jlcens[1:Nlcens]] | mu[Jlcens[1:Nlcens]], s);
}
